"""Why a symbol or a header is commonly missing on a small core, and what to do about it."""

import re

_ATOMICS = (
    "This build has no atomic read-modify-write: the core lacks the instructions, and there is no "
    "libatomic. Use plain accesses with interrupts masked, or define the function."
)
_THREADS = "Bare metal has no threads. Build the code single-threaded, or define stubs."
_EXCEPTIONS = (
    "C++ exceptions and unwinding are not in this build. Compile this code with -fno-exceptions, "
    "and report errors by value."
)
_OFF = "That is off, as it is in most firmware. If yours has it, add {} to the `flags`."
_SYSTEM = (
    "This C library has no such call: it needs an operating system, and bare metal has none. "
    "Leave the call out of this build, or define a stub."
)
_SYSTEM_CALLS = """
accept access alarm bind chdir chmod chown clock_getres clock_gettime closedir connect dlclose
dlerror dlopen dlsym dup dup2 execv execve execvp fcntl fdatasync fork fstat fsync ftruncate
getaddrinfo getcwd getentropy geteuid getpagesize getrandom getrlimit getrusage gettimeofday getuid
ioctl isatty link listen lstat madvise mkdir mlock mmap mprotect munlock munmap nanosleep openat
opendir pclose pipe poll popen pread pwrite readdir readlink realpath recv rename rmdir select send
sigaction sigprocmask sleep socket stat symlink syscall sysconf system times truncate uname unlink
usleep wait waitpid
"""

_SYMBOLS = (
    (r"__(?:atomic|sync)_\w+", _ATOMICS),
    (
        r"_critical_section_1_0_\w+",
        "A Rust crate makes its atomics from a critical section, and no crate provides one. "
        "Add one to yours with `critical_section::set_impl!`.",
    ),
    (
        r"(?:pthread|thrd|mtx|cnd|tss|sem|sched|omp|GOMP|__kmpc|__gthread)_\w+|call_once"
        r"|std::(?:thread|condition_variable|this_thread|__future_base|__once_)\S*.*"
        r"|__cxa_thread_atexit|__emutls_get_address|__tls_get_addr",
        _THREADS,
    ),
    (
        r"__cxa_guard_\w+",
        "It guards a function's static variable against threads, and bare metal has none. "
        "Compile this code with -fno-threadsafe-statics.",
    ),
    (
        r"__cxa_(?:\w*(?:exception|throw|catch|cleanup)\w*|call_unexpected|call_terminate)"
        r"|_Unwind_\w+|__g(?:xx|cc)_personality_\w+|__aeabi_unwind_\w+|__exidx_(?:start|end)"
        r"|typeinfo for (?:int|char const\*|std::\w*(?:exception|error))|std::\w+_error::.*",
        _EXCEPTIONS,
    ),
    (
        r"vtable for __cxxabiv1::.*|__dynamic_cast|__cxa_bad_(?:cast|typeid)",
        "Run-time type information is not in this build. Compile this code with -fno-rtti.",
    ),
    (rf"_?(?:{'|'.join(_SYSTEM_CALLS.split())})(?:_r|64)?|std::filesystem::.*", _SYSTEM),
    (
        r"(?:[\w:<>,*& ]+ )?std::.*|__gnu_cxx::.*",
        "It belongs to a C++ library that this target does not link. "
        "If this code was built elsewhere, rebuild it against the target's own headers.",
    ),
    (
        r"_impure_ptr|__errno|_ctype_|__errno_location|__ctype_\w+_loc|__\w+_chk",
        "It belongs to another C library. Rebuild this code against the target's own headers.",
    ),
    (
        r"(?:vtable|typeinfo) for .*",
        "The class's first virtual function that is not inline is declared and never defined.",
    ),
)
_DIAGNOSTICS = (
    (
        r"^<command-line>: error: expected",
        "A define, or a sweep's variable, has a name that the code declares too. Rename one.",
    ),
    (r"exception handling disabled|with exceptions disabled", _OFF.format("-fexceptions")),
    (r"with .-fno-rtti.", _OFF.format("-frtti")),
    (
        r"(?:pthread|threads|semaphore|omp)\.h: No such file|'pthread_\w+'"
        r"|'(?:\w*mutex|j?thread|condition_variable)' (?:in namespace|is not a member of) 'std'",
        _THREADS,
    ),
    (
        r"(?:sys/(?:mman|socket|ioctl|syscall|epoll|sysinfo|auxv)|dlfcn|netdb|netinet/\w+|poll"
        r"|linux/\w+|execinfo|windows)\.h: No such file|<dirent.h> not supported",
        "That header needs an operating system, and bare metal has none.",
    ),
    (
        r"(?:\w*intrin|arm_neon|arm_sve|cpuid|xtensa/tie/\w+)\.h: No such file",
        "That header is for another core or compiler. Guard it with #if, and add a plain C path.",
    ),
)


def cause_of_symbol(symbol: str) -> str:
    return next((cause for pattern, cause in _SYMBOLS if re.fullmatch(pattern, symbol)), "")


def cause_of_diagnostic(text: str) -> str:
    plain = re.sub("[\u2018\u2019]", "'", text)
    return next((cause for pattern, cause in _DIAGNOSTICS if re.search(pattern, plain)), "")
