/* Refuses a launch that the device would, and names the limit that it is over. */
#include <inttypes.h>

#include "opencl.h"

static void check(uint64_t used, uint64_t allowed, const char *subject, const char *unit,
                  const char *limit_name) {
    if (used > allowed)
        fail(BUILD_ERROR, "%s: %" PRIu64 " %s, and the device allows %" PRIu64 " (%s).", subject,
             used, unit, allowed, limit_name);
}

void check_work_sizes(const size_t local_size[3]) {
    const kernel_launch *launch = &crossproof_launch;
    uint64_t group = 1;
    for (unsigned i = 0; i < launch->dimensions; i++)
        group *= local_size[i];
    check(group, limits.work_group_size, "The work group is too large", "work items",
          "CL_DEVICE_MAX_WORK_GROUP_SIZE");
    for (unsigned i = 0; i < launch->dimensions; i++) {
        check(local_size[i], limits.work_item_sizes[i],
              text("The work group is too large in dimension %u", i), "work items",
              "CL_DEVICE_MAX_WORK_ITEM_SIZES");
        check(launch->global_size[i] + launch->global_offset[i],
              limits.address_bits < 64 ? UINT32_MAX : UINT64_MAX,
              text("The global size is too large in dimension %u", i), "work items",
              "CL_DEVICE_ADDRESS_BITS");
        if (local_size[i] && launch->global_size[i] % local_size[i] && *launch->c_version < '2')
            fail(BAD_CONFIG, "%s: in dimension %u, the local size %zu does not divide the global "
                             "size %zu.\nRound `global_size` up.",
                 main_source()->shown, i, local_size[i], launch->global_size[i]);
    }
}

/* The largest that makes several groups, or failing that, one whole group. */
static size_t group_extent(size_t global_size, uint64_t most) {
    for (size_t size = global_size / 2 < most ? global_size / 2 : most; size > 1; size--)
        if (global_size % size == 0)
            return size;
    return global_size <= most ? global_size : 1;
}

void choose_telling_local_size(size_t local_size[3]) {
    const kernel_launch *launch = &crossproof_launch;
    uint64_t room = limits.work_group_size;
    for (unsigned i = 0; i < launch->dimensions; i++) {
        uint64_t most = room >> (launch->dimensions - 1 - i); /* Two for each later dimension. */
        most = limits.work_item_sizes[i] < most ? limits.work_item_sizes[i] : most;
        local_size[i] = group_extent(launch->global_size[i], most);
        room /= local_size[i];
    }
}

/* Before any argument is set, this is what the kernel's own __local variables take. */
static uint64_t declared_local_memory(const built_kernel *kernel) {
    cl_ulong size = 0;
    require(api->clGetKernelWorkGroupInfo(kernel->id, device.id, CL_KERNEL_LOCAL_MEM_SIZE,
                                          sizeof size, &size, NULL),
            "clGetKernelWorkGroupInfo");
    return size;
}

/* Only Oclgrind counts __constant variables here. */
static uint64_t declared_constant_memory(const built_kernel *kernel) {
    size_t size = 0;
    if (device.is_oclgrind)
        require(api->clGetProgramBuildInfo(kernel->program, device.id,
                                           CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof size,
                                           &size, NULL),
                "clGetProgramBuildInfo");
    return size;
}

void check_memory(const built_kernel *kernel, parameter_list parameters) {
    uint64_t local = declared_local_memory(kernel), global = 0, constants = 0, argument_bytes = 0;
    for (const parameter *each = parameters.items; each < parameters.items + parameters.count;
         each++) {
        const crossproof_tensor_type *tensor = tensor_of(each->value);
        uint64_t size = tensor ? crossproof_tensor_size(tensor) : each->value->size;
        if (each->space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
            argument_bytes += tensor ? size : encode_scalar(each).size;
            continue;
        }
        argument_bytes += limits.address_bits / 8;
        if (each->space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
            local += size;
            continue;
        }
        global += size;
        check(size, limits.allocation, text("The buffer `%s` is too large", each->name), "bytes",
              "CL_DEVICE_MAX_MEM_ALLOC_SIZE");
        if (each->space == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
            constants++;
            check(size, limits.constant_buffer,
                  text("The constant buffer `%s` is too large", each->name), "bytes",
                  "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE");
        }
    }
    check(local, limits.local_memory, "Too much local memory", "bytes", "CL_DEVICE_LOCAL_MEM_SIZE");
    check(global, limits.global_memory, "Too much global memory", "bytes",
          "CL_DEVICE_GLOBAL_MEM_SIZE");
    check(declared_constant_memory(kernel), limits.constant_buffer,
          "The program's constant data is too large", "bytes",
          "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE");
    check(constants, limits.constant_arguments, "Too many constant arguments", "arguments",
          "CL_DEVICE_MAX_CONSTANT_ARGS");
    check(argument_bytes, limits.argument_bytes, "The arguments are too large", "bytes",
          "CL_DEVICE_MAX_PARAMETER_SIZE");
}
