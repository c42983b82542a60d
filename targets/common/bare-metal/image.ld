/* The memory map of every bare-metal target. The linker's command line defines:
 *
 *   crossproof_flash_origin, crossproof_flash_size, crossproof_flash_limit (the largest size)
 *   crossproof_ram_origin, crossproof_ram_size, crossproof_ram_limit
 *   crossproof_stack_size    taken from the bottom of the RAM, so that an overflow leaves it
 *   crossproof_load_offset   a virtual address less its physical one
 *
 * The stack and the heap have no sections, so they add nothing to an image's sizes. The emulator
 * loads initialised data straight into RAM.
 */
ENTRY(crossproof_reset)

MEMORY {
    FLASH (rx) : ORIGIN = crossproof_flash_origin, LENGTH = crossproof_flash_size
    RAM (rw) : ORIGIN = crossproof_ram_origin + crossproof_stack_size,
               LENGTH = crossproof_ram_size - crossproof_stack_size - 4K
}

crossproof_flash_top = crossproof_flash_origin + crossproof_flash_limit;
crossproof_stack_bottom = crossproof_ram_origin;
crossproof_stack_top = ORIGIN(RAM);
crossproof_free_end = ORIGIN(RAM) + LENGTH(RAM);
crossproof_ram_end = crossproof_free_end + 4K; /* The exception handlers' stack. */

ASSERT(crossproof_flash_size <= crossproof_flash_limit, "memory.flash is more than this machine can map")
ASSERT(crossproof_ram_size <= crossproof_ram_limit, "memory.ram is more than this machine can map")
ASSERT(crossproof_stack_size + 8K <= crossproof_ram_size, "memory.stack is part of memory.ram, and must be smaller")
ASSERT(crossproof_stack_size >= 4K, "memory.stack must be at least 4 KiB")
ASSERT((crossproof_stack_size | crossproof_ram_size) % 16 == 0, "memory.stack and memory.ram must be multiples of 16")

SECTIONS {
    .boot 0 : { KEEP(*(.boot)) }

    .text : AT(ADDR(.text) - crossproof_load_offset) {
        crossproof_flash_start = .;
        crossproof_code_start = .;
        KEEP(*(.vectors))
        /* Objects keep their order, which tells the harness from the engine when stack probes are
         * placed. The Xtensa linker shuffles what a line takes, unless the line names .init. */
        *.support.o(.literal .literal.*)
        /* Images can share a QEMU only if they start at the same address. Hot code is kept within
         * the first page, since QEMU is slow to follow a branch into another. */
        *.support.o(.text.crossproof_reset .text.hot.* .init)
        *.support.o(.text .text.* .init)
        /* These call the start-up code with instructions that reach only 512 KiB. */
        *xtensa*/lib[cm].a:(.literal .literal.* .text .text.*)
        *xtensa*/libgcc.a:(.literal .literal.* .text .text.*)
        :*(.literal .literal.*)
        :*(.text .text.* .init)
        *(.literal .literal.* .text .text.*)
    } > FLASH

    /* Code that an SDK copies to RAM. It counts as both, and runs here, where it can be probed. */
    .ram_code : {
        INPUT_SECTION_FLAGS(SHF_EXECINSTR & !SHF_WRITE) *(
            .time_critical* .scratch_[xy]* .data.* .[Rr][Aa][Mm]* .[di]ram* .[DI]RAM* .[di]tcm*
            .[DI]TCM* .ccmram* .sram* .fast* .code_ram* .code_in_ram* .cy_ramfunc* .text_ram*
            .rtc.text* .textrw* .TI.ramfunc* .highcode* CodeQuickAccess RamFunction)
    } > FLASH

    /* The linker puts other sections of code here. */

    .rodata : ALIGN(4) {
        crossproof_code_end = .;
        crossproof_probes = .;
        LONG(0) LONG(0) LONG(0) LONG(0) LONG(0)
        *(.rodata .rodata.* .srodata .srodata.* .gcc_except_table*)
    } > FLASH

    /* For C++ that is built with exceptions. The tables of C and Rust libraries would bring the
     * unwinder into programs that never throw. */
    .ARM.extab : { *(EXCLUDE_FILE(*lib[cm].a:* *libgcc.a:[!lpu]* *.rcgu.o *.support.o) .ARM.extab*) } > FLASH
    .ARM.exidx : {
        __exidx_start = .;
        *(EXCLUDE_FILE(*lib[cm].a:* *libgcc.a:[!lpu]* *.rcgu.o *.support.o) .ARM.exidx*)
        __exidx_end = .;
    } > FLASH
    .eh_frame (READONLY) : ALIGN(4) {
        crossproof_eh_frame = .;
        KEEP(*(EXCLUDE_FILE(*lib[cm].a:* *libgcc.a:[!lpu]* *.rcgu.o *.support.o) .eh_frame))
        LONG(0)
    } > FLASH

    .preinit_array : ALIGN(4) {
        __preinit_array_start = .;
        KEEP(*(.preinit_array))
        __preinit_array_end = .;
    } > FLASH

    .init_array : ALIGN(4) {
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) SORT_BY_INIT_PRIORITY(.ctors.*)))
        KEEP(*(.init_array .ctors))
        __init_array_end = .;
    } > FLASH

    .fini_array : ALIGN(4) {
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) SORT_BY_INIT_PRIORITY(.dtors.*)))
        KEEP(*(.fini_array .dtors))
        KEEP(*(.fini_array_onexit)) /* How newer picolibc runs atexit handlers. */
        __fini_array_end = .;
        crossproof_flash_end = .;
    } > FLASH

    .data : AT(ADDR(.data) - crossproof_load_offset) {
        crossproof_data_start = .;
        *(.data .data.* .sdata .sdata.*)
        /* Constants too are copied to RAM from these. */
        *(.time_critical* .scratch_[xy]* .[di]ram[0-9] .[di]ram[0-9].[0-9]* .[di]ram*data*
          .[di]tcm*data* .ccmram .ramfunc* .RamFunc* .rtc.data* .rtc.rodata* DataQuickAccess)
    } > RAM

    /* One thread, so its variables live where they are linked. */
    .tdata : { *(.tdata .tdata.*) } > RAM
    .tbss : { *(.tbss .tbss.* .tcommon) } > RAM
    crossproof_thread_data = SIZEOF(.tdata) ? ADDR(.tdata) : ADDR(.tbss);
    /* As Arm has it. */
    crossproof_thread_pointer = crossproof_thread_data - MAX(8, MAX(ALIGNOF(.tdata), ALIGNOF(.tbss)));
    crossproof_data_end = ADDR(.tbss);

    .bss (NOLOAD) : ALIGN(4) {
        crossproof_bss_start = .;
        . = MAX(ABSOLUTE(.), ADDR(.tbss) + SIZEOF(.tbss)); /* Which gets no room of its own. */
        *(.bss .bss.* .sbss .sbss.* COMMON .*[._]bss .*[._]bss.*)
        . = ALIGN(4);
        crossproof_bss_end = .;
    } > RAM

    /* The compiler fills these with zeroes, which no SDK puts in flash. */
    .noinit (NOLOAD) : {
        *(.*[Nn]o[Ii]nit* .no_init* .uninit* .ram_vector_table* .heap .heap.*)
    } > RAM

    .free (NOLOAD) : ALIGN(16) { crossproof_free_start = .; } > RAM

    /* Which bytes of Xtensa code are instructions, for placing stack probes. */
    .xt.prop 0 : { KEEP(*(.xt.prop .xt.prop.*)) }

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame) }
}
