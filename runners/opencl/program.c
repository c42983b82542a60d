/* Builds the program, and picks the kernel. */
#include <stdio.h>
#include <string.h>

#include "opencl.h"

/* The optimiser would remove some bad accesses, and lose the lines of others. */
#define OCLGRIND_FLAGS " -cl-opt-disable -nostdsysteminc"

static unsigned long count_lines(const char *string) {
    unsigned long count = 0;
    while ((string = strchr(string, '\n')))
        string++, count++;
    return count;
}

static cl_program build_program(void) {
    const char *preamble = text("%s%s%s#line 1 %s\n", dialect_preamble(), oclgrind_preamble(),
                                crossproof_launch.defines, main_source()->quoted);
    const char *source = text("%s%s\n", preamble, main_source()->text);
    cl_int status;
    cl_program program = api->clCreateProgramWithSource(device.context, 1, &source, NULL, &status);
    require(status, "clCreateProgramWithSource");
    const char *flags = text("-cl-kernel-arg-info %s%s%s %s", dialect_flags(), write_headers(),
                             device.is_oclgrind ? OCLGRIND_FLAGS : "", crossproof_launch.flags);
    status = api->clBuildProgram(program, 1, &device.id, flags, NULL, NULL);
    const char *log = read_build_log(program, count_lines(preamble));
    if (status == CL_INVALID_BUILD_OPTIONS)
        fail(BUILD_ERROR, "%s refuses the build options `%s`.\n%s", device.platform,
             crossproof_launch.flags, log);
    if (status != CL_SUCCESS)
        fail_to_build(log);
    check_enabled_extensions(log);
    if (*log)
        fprintf(stderr, "The build log of %s:\n%s", device.platform, log);
    return program;
}

static const char *kernel_name(cl_program program) {
    size_t size = 0;
    api->clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    char *names = allocate(size);
    api->clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
    for (char *separator; (separator = strchr(names, ';'));)
        *separator = ' ';
    const char *wanted = crossproof_launch.function, *file = main_source()->shown;
    if (!*names)
        fail(BUILD_ERROR, "%s defines no kernel.", file);
    if (*wanted && !has_word(names, wanted))
        fail(BUILD_ERROR, "%s has no kernel called %s. It has: %s.", file, wanted, names);
    if (!*wanted && strchr(names, ' '))
        fail(BAD_CONFIG, "%s has several kernels: %s.\nChoose one with `function`.", file, names);
    return *wanted ? wanted : names;
}

built_kernel build_kernel(void) {
    built_kernel kernel = {.program = build_program()};
    kernel.name = kernel_name(kernel.program);
    cl_int status;
    start_capturing_errors();
    kernel.id = api->clCreateKernel(kernel.program, kernel.name, &status);
    const char *said = stop_capturing_errors();
    /* Oclgrind looks for what a kernel calls only now, and says what is missing only there. */
    const char *missing = strstr(said, "Undefined external function");
    if (missing)
        fail(CANNOT_RUN, "Oclgrind cannot run %s. %s.\n"
                         "The kernel must define it, unless it belongs to an extension that "
                         "Oclgrind does not simulate.", kernel.name, next_line(&missing));
    require(status, "clCreateKernel");
    return kernel;
}
