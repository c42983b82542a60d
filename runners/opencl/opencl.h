/* What the parts of the OpenCL engine share. A part that cannot go on reports why, and exits. */
#ifndef OPENCL_H
#define OPENCL_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdarg.h>

#include "crossproof_opencl.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ASK_OCLGRIND "A target with a device's limits runs it in Oclgrind, which names the line."

/* ---- text.c. Strings last as long as the process. ---- */

void *allocate(size_t size);
char *formatted(const char *format, va_list arguments);
char *text(const char *format, ...) PRINTF_LIKE(1);
void append(char **to, const char *format, ...) PRINTF_LIKE(2);
bool starts_with(const char *string, const char *prefix);
bool has_word(const char *words, const char *word);
/* Returns the line at *rest and moves past it, or NULL at the end. */
char *next_line(const char **rest);

/* ---- failure.c ---- */

typedef enum { BUILD_ERROR, FAULT, CANNOT_RUN, BAD_CONFIG, BAD_ENVIRONMENT } failure_kind;

typedef struct {
    const source_file *file; /* NULL where unknown. */
    unsigned long line;
} source_line;

_Noreturn void fail(failure_kind kind, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void fail_at(failure_kind kind, source_line where, const char *format, ...)
    PRINTF_LIKE(3);
void require(cl_int status, const char *call);
/* From now on, a crash is reported as a fault with this message. */
void report_crashes_as(const char *message);

/* ---- scratch.c: a folder in the working folder, removed at exit. ---- */

char *scratch_path(const char *name);
void remove_scratch_folder(void);
void make_folders(const char *path);
/* The file's first megabyte, or NULL if it cannot be read. */
const char *read_scratch_file(const char *name);
/* Gets what a driver prints on standard error in between, and still prints it. */
void start_capturing_errors(void);
const char *stop_capturing_errors(void);

/* ---- sources.c ---- */

void load_sources(const char *kernel_text, size_t size);
const source_file *main_source(void);
/* Writes the headers to disk, and returns the compiler's flags that find them. */
char *write_headers(void);
/* The first file of the kernel's that `line` names, as `FILE:NUMBER`. */
source_line find_source_line(const char *line);
const source_file *header_copied_to(const char *path);
const source_file *source_called(const char *name);
/* The line as an indented quotation that ends in a newline, or nothing. */
const char *quote_line(source_line where);

/* ---- device.c ---- */

typedef struct {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    const char *platform; /* Its name. */
    bool is_oclgrind;
} opencl_device;

extern const cl_icd_dispatch *api;
extern opencl_device device;

void open_device(void);
char *device_text(cl_device_info name);
uint64_t device_number(cl_device_info name);

/* ---- limits.c: the target's, or else the device's own. ---- */

typedef struct {
    const char *c_versions, *extensions; /* Lists of words. NULL leaves them to the device. */
    uint64_t address_bits;
    uint64_t work_group_size, work_item_sizes[3];
    uint64_t local_memory, constant_buffer, constant_arguments;
    uint64_t allocation, global_memory, argument_bytes;
} device_limits;

extern device_limits limits;

void read_limits(void);

/* ---- dialect.c: holds the compiler to the target's language. ---- */

char *dialect_flags(void);
char *dialect_preamble(void);
/* Names what the target lacks, if that explains this error. */
const char *dialect_hint(const char *error);

/* ---- build_log.c ---- */

char *read_build_log(cl_program program, unsigned long preamble_lines);
_Noreturn void fail_to_build(const char *log);
void check_enabled_extensions(const char *log);

/* ---- program.c ---- */

typedef struct {
    cl_program program;
    cl_kernel id;
    const char *name;
} built_kernel;

built_kernel build_kernel(void);

/* ---- parameters.c ---- */

typedef struct {
    const char *name, *type;
    cl_kernel_arg_address_qualifier space;
    const launch_value *value;
} parameter;

typedef struct {
    parameter *items;
    cl_uint count;
} parameter_list;

parameter_list bind_parameters(const built_kernel *kernel);
const crossproof_tensor_type *tensor_of(const launch_value *value);
bool is_buffer(const parameter *each);

/* ---- scalars.c ---- */

typedef struct {
    unsigned char bytes[128]; /* A double16. */
    size_t size;
} scalar;

scalar encode_scalar(const parameter *each);
void check_tensor_type(const parameter *each);

/* ---- fit.c ---- */

void check_work_sizes(const size_t local_size[3]);
/* One that a driver might choose, and that shows races both within groups and between them. */
void choose_telling_local_size(size_t local_size[3]);
void check_memory(const built_kernel *kernel, parameter_list parameters);

/* ---- buffers.c ---- */

typedef struct {
    cl_mem id;
    unsigned char *memory; /* With a guard on each side. */
    size_t size;
} guarded_buffer;

guarded_buffer make_buffer(const void *contents, size_t size);
void check_guards(const guarded_buffer *buffer, const char *name);

/* ---- oclgrind.c ---- */

void configure_oclgrind(void);
/* What to compile ahead of the kernel. */
const char *oclgrind_preamble(void);
/* `circumstances` is added to any finding. */
void check_oclgrind_log(const char *circumstances);

/* ---- pointer_builtins.c ---- */

extern const char pointer_builtins[];

#endif
