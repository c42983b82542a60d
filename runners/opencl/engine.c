/* Builds a .cl file on an OpenCL device, and runs one of its kernels once. */
#include <string.h>

#include "opencl.h"

static const kernel_launch *const launch = &crossproof_launch;

static built_kernel kernel;
static parameter_list parameters;
static size_t local_size[3];
static bool is_local_size_ours;

static void choose_local_size(void) {
    size_t required[3] = {0};
    require(api->clGetKernelWorkGroupInfo(kernel.id, device.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                          sizeof required, required, NULL),
            "clGetKernelWorkGroupInfo");
    memcpy(local_size, launch->local_size[0] ? launch->local_size : required, sizeof local_size);
    for (unsigned i = 0; required[0] && i < 3; i++)
        if (required[i] != (i < launch->dimensions ? local_size[i] : 1))
            fail(BAD_CONFIG, "%s: %s requires a work group of %zu x %zu x %zu.\n"
                             "Make `global_size` and `local_size` agree with that.",
                 main_source()->shown, kernel.name, required[0], required[1], required[2]);
    /* Oclgrind would choose 1, and no work item would have another to race with in its group. */
    is_local_size_ours = device.is_oclgrind && !local_size[0];
    if (is_local_size_ours)
        choose_telling_local_size(local_size);
}

int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {
    if (!request->model || request->method)
        return crossproof_fail("give --model_path=FILE.cl, and no --method");
    load_sources(request->model, request->model_size);
    open_device();
    read_limits();
    kernel = build_kernel();
    parameters = bind_parameters(&kernel);
    choose_local_size();
    check_work_sizes(local_size);
    check_memory(&kernel, parameters);
    *signature = launch->signature;
    return 0;
}

static const void *first_contents(const launch_value *value, void *const *inputs,
                                  void *const *outputs) {
    if (value->role == ROLE_INPUT)
        return inputs[value->index];
    if (value->zeroed)
        return memset(outputs[value->index], 0, crossproof_tensor_size(tensor_of(value)));
    return value->in_place ? inputs[value->first_input] : outputs[value->index];
}

static void set_argument(cl_uint index, size_t size, const void *value) {
    const parameter *each = &parameters.items[index];
    cl_int status = api->clSetKernelArg(kernel.id, index, size, value);
    if (status == CL_INVALID_ARG_SIZE)
        fail(BAD_CONFIG, "%s: `%s %s` does not take %zu bytes.", main_source()->shown, each->type,
             each->name, size);
    require(status, text("clSetKernelArg for `%s`", each->name));
}

static guarded_buffer *set_arguments(void *const *inputs, void *const *outputs) {
    guarded_buffer *buffers = allocate(parameters.count * sizeof *buffers);
    for (cl_uint i = 0; i < parameters.count; i++) {
        const parameter *each = &parameters.items[i];
        const launch_value *value = each->value;
        size_t size = tensor_of(value) ? crossproof_tensor_size(tensor_of(value)) : value->size;
        if (is_buffer(each)) {
            buffers[i] = make_buffer(first_contents(value, inputs, outputs), size);
            set_argument(i, sizeof(cl_mem), &buffers[i].id);
        } else if (value->role == ROLE_SCALAR) {
            const scalar made = encode_scalar(each);
            set_argument(i, made.size, made.bytes);
        } else {
            set_argument(i, size, value->role == ROLE_INPUT ? inputs[value->index] : NULL);
        }
    }
    return buffers;
}

static const char *how_it_was_grouped(const size_t group[3]) {
    if (!is_local_size_ours)
        return "";
    char *size = text("%zu", group[0]);
    for (unsigned i = 1; i < launch->dimensions; i++)
        append(&size, " x %zu", group[i]);
    return text("It ran in work groups of %s. Without `local_size`, a driver may choose any.\n",
                size);
}

static void run_kernel(const size_t group[3]) {
    if (!device.is_oclgrind)
        report_crashes_as(text("The kernel crashed on %s.\n" ASK_OCLGRIND, device.platform));
    cl_event done;
    require(api->clEnqueueNDRangeKernel(device.queue, kernel.id, launch->dimensions,
                                        launch->global_offset, launch->global_size,
                                        group[0] ? group : NULL, 0, NULL, &done),
            "clEnqueueNDRangeKernel");
    require(api->clFinish(device.queue), "clFinish");
    if (device.is_oclgrind)
        check_oclgrind_log(how_it_was_grouped(group));
    require(api->clWaitForEvents(1, &done), "The kernel");
}

/* As for a prime global size, which leaves no choice but one whole group. */
static bool hides_races_between_groups(void) {
    const bool has_several_items = local_size[0] > 1 || local_size[1] > 1 || local_size[2] > 1;
    return has_several_items && !memcmp(local_size, launch->global_size, sizeof local_size);
}

int crossproof_engine_run(void *const *inputs, void *const *outputs) {
    if (is_local_size_ours && hides_races_between_groups()) {
        set_arguments(inputs, outputs);
        run_kernel((const size_t[]){1, 1, 1});
    }
    const guarded_buffer *buffers = set_arguments(inputs, outputs);
    run_kernel(local_size);
    for (cl_uint i = 0; i < parameters.count; i++) {
        const parameter *each = &parameters.items[i];
        check_guards(&buffers[i], each->name);
        if (each->value->role == ROLE_OUTPUT && buffers[i].id)
            require(api->clEnqueueReadBuffer(device.queue, buffers[i].id, CL_TRUE, 0,
                                             buffers[i].size, outputs[each->value->index], 0, NULL,
                                             NULL),
                    "clEnqueueReadBuffer");
    }
    return 0;
}
