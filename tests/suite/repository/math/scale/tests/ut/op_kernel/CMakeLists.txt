if(OP_KERNEL_UT)
    AddOpTestCase(scale "ascend950" "-DDTYPE_X=half" "")
    AddOpTestCase(scale "ascend910B1" "-DDTYPE_X=float -DBLOCKS=2" "")
endif()
