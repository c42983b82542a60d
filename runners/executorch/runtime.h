// The little of ExecuTorch that the engine uses. Its headers need not meet our warnings.
#ifndef CROSSPROOF_EXECUTORCH_RUNTIME_H
#define CROSSPROOF_EXECUTORCH_RUNTIME_H
#pragma GCC system_header

#if !__has_include(<executorch/runtime/executor/program.h>)
#error "ExecuTorch's headers are not on the include path. Under include_dirs, give the folder above executorch/, and executorch/runtime/core/portable_type/c10"
#endif

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // How it marks `step` experimental.

#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/executor/program.h>
#include <executorch/runtime/kernel/operator_registry.h>
#include <executorch/runtime/platform/runtime.h>
#ifdef ET_USE_THREADPOOL
#include <executorch/extension/threadpool/threadpool_guard.h>
#endif

#endif
