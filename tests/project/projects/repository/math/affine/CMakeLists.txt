add_modules_sources(OPTYPE affine ACLNNTYPE aclnn DEPENDENCIES toolbox)
add_kernel_sources(KERNEL_SRC arch35/affine.cpp COMPUTE_UNITS ascend950 AUTO_SYNC false)
