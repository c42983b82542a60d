# libstdc++, from its own source and with each target's flags. GCC's makefiles set the standards.
toolchains:
  open:
    cxx_library:
      tools: [cxx-sources]
      flags:
        - -fexceptions
        - -frtti
        - -fno-lto
        - -g1
        - -w
        - -I${cxx-sources.library}/libsupc++
        - -I${cxx-sources.library}/config/locale/generic
        - -I${cxx-sources.libgcc}
        - -I${cxx-headers.include}/backward
      core:
        # These throw nothing, so a program with containers does without the unwinder.
        - sources:
            - ${cxx-sources.library}/libsupc++/hash_bytes.cc
            - ${cxx-sources.library}/src/c++98/{list,tree}.cc
            - ${cxx-sources.library}/src/c++11/{chrono,hash_c++0x,hashtable_c++0x}.cc
          flags: [-std=gnu++11, -fno-exceptions]
        - sources: ["${cxx-sources.library}/libsupc++/*.cc", uncaught.cpp]
          # cxx_runtime.cpp and uncaught.cpp have these, as faults that name their cause.
          without: [new_op*, del_op*, pure.cc, eh_term_handler.cc, vterminate.cc, vtv_stubs.cc, atexit_*]
        - sources: ["${cxx-sources.library}/src/c++98/{stdexcept,valarray}.cc"]
          flags: [-std=gnu++98]
        - sources:
            - ${cxx-sources.library}/src/c++11/{functexcept,functional,future,limits}.cc
            - ${cxx-sources.library}/src/c++11/{placeholders,shared_ptr,snprintf_lite,sso_string}.cc
            - ${cxx-sources.library}/src/c++11/{cow-stdexcept,cxx11-stdexcept,system_error,thread}.cc
          flags: [-std=gnu++11, -fchar8_t]
      # Few *-inst.cc are needed: cxx-config has each file instantiate its own templates.
      rest:
        - sources: ["${cxx-sources.library}/src/c++*/{locale_init,localename}.cc"]
          flags: [-std=gnu++11, -fchar8_t]
        - sources: ["${cxx-sources.library}/src/c++98/misc-inst.cc"]
          flags: [-std=gnu++98]
        - sources:
            - ${cxx-sources.library}/src/c++98/*.cc
            - ${cxx-sources.library}/config/locale/generic/*.cc
          without: [compatibility*, "*-inst.cc", "*-aux*", list_assoc*, math_stubs*, ctype_members.cc]
          flags: [-std=gnu++98]
        - sources:
            - ${cxx-sources.library}/src/c++11/*.cc
            - ${cxx-sources.library}/config/{io,os/newlib,locale/newlib}/*.cc
            - old_abi_facets.cpp
          without: [compatibility*, "*-inst.cc"]
          flags: [-std=gnu++11, -fchar8_t]
        - sources: ["${cxx-sources.library}/src/c++17/*.cc", "*.c"]
          without: ["*fs_dir.cc", "*fs_ops.cc", "*-inst.cc"]
