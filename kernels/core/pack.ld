/* These sections hold paths and flags. At the end of a pack, their sizes move no other address, so
   the same code is the same bytes wherever it was built. */
SECTIONS
{
  .gemm.build ALIGN(CONSTANT(MAXPAGESIZE)) : { KEEP(*(.gemm.build)) }
  .nv_fatbin : { *(.nv_fatbin) }
}
INSERT AFTER .bss;
