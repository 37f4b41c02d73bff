# npu_op_kernel_sources(kernels OP_TYPE SumList KERNEL_FILE shift.cpp)
npu_op_kernel_sources(kernels
    OP_TYPE SumList
    KERNEL_DIR lists
    KERNEL_FILE adder.cpp
)
add_ops_compile_options(Shift OPTIONS -DSHIFT_SIGN=1)
