"""What the vendor's operator framework gives a kernel that has no main()."""

import os
import subprocess
import sys

import numpy as np
import pytest

import ascendrun
from ascendrun import lang as asc
from ascendrun.cpp.building.cache import write_whole

KEYED = """#include "kernel_operator.h"
#include "tiling/tiling_api.h"
namespace op {
struct Inner { int32_t c; };
struct Small { int32_t a; };
struct Large { int32_t a, list[2]; Inner inner; };
}
__aicore__ inline int first(__tiling_data_ptr__ op::Large* tiling) { return tiling->a; }
extern "C" __global__ __aicore__ void keyed(GM_ADDR y, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(op::Small);
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR >= 2", op::Large);
    auto* out = (__gm__ int32_t*)y;
    if (TILING_KEY_LIST(0, 1)) {
        GET_TILING_DATA(small, tiling);
        out[0] = small.a;
    } else if (TILING_KEY_LIST(2, 3)) {
        GET_TILING_DATA_PTR_WITH_STRUCT(op::Large, large, tiling);
        COPY_TILING_WITH_ARRAY(int32_t, 2, large->list, list);
        COPY_TILING_WITH_STRUCT(op::Inner, large->inner, inner);
        out[0] = first(large); out[1] = (*list)[0]; out[2] = (*list)[1]; out[3] = inner->c;
    }
}
"""
BY_VALUE = """#include "kernel_operator.h"
struct Small { int32_t a; };
__global__ __aicore__ void facts(GM_ADDR y, Small small) {
    auto* out = (__gm__ DTYPE_Y*)y;
    out[0] = small.a;
#if ORIG_DTYPE_Y == DT_INT4 || ORIG_DTYPE_Y == DT_COMPLEX64 || FORMAT_Y == FORMAT_FRACTAL_NZ
    out[1] = -1;
#elif ORIG_DTYPE_Y == DT_FLOAT && FORMAT_Y == FORMAT_ND
    out[1] = 1;
#endif
}
"""


class Small(asc.Struct):
    a = asc.Field(asc.int32)


class Large(Small):
    b = asc.Field(asc.int32)
    c = asc.Field(asc.int32)
    d = asc.Field(asc.int32)


def load(folder, text, entry):
    folder.mkdir(exist_ok=True)
    (folder / "k.cpp").write_text(text)
    return ascendrun.CppKernel(folder / "k.cpp", entry)


def test_each_key_reads_its_own_struct(tmp_path):
    kernel, y = load(tmp_path, KEYED, "keyed"), np.zeros(4, np.int32)
    kernel.variant(0)[1](y, Small(a=9))
    assert y.tolist() == [9, 0, 0, 0]
    kernel.variant(3)[1](y, Large(a=5, b=6, c=7, d=8))
    assert y.tolist() == [5, 6, 7, 8]
    with pytest.raises(ascendrun.BadInput, match="4 bytes in Python, but 16 in"):
        kernel.variant(3)[1](y, Small())


def test_a_struct_by_value_and_the_type_and_format_codes(tmp_path):
    kernel, y = load(tmp_path / 'a "b" \\t', BY_VALUE, "facts"), np.zeros(2, np.float32)
    kernel[1](y, Small(a=4))
    assert y.tolist() == [4, 1]
    with pytest.raises(ascendrun.BadInput, match="16 bytes in Python, but 4 in"):
        kernel[1](y, Large())


def test_a_type_macro_of_no_parameter_says_how_to_give_it(tmp_path):
    kernel = load(tmp_path, BY_VALUE.replace("__ DTYPE_Y", "__ DTYPE_X1"), "facts")
    with pytest.raises(ascendrun.BadInput, match=r'no array among \(y, small\).*defines=\{"DTYPE_X1"'):
        kernel[1](np.zeros(2, np.float32), Small())


def test_a_path_that_cpp_cannot_name_is_refused(tmp_path):
    with pytest.raises(ascendrun.BadInput, match="cannot include a path"):
        load(tmp_path / '">', BY_VALUE, "facts")[1](np.zeros(2, np.float32), Small())


def test_a_chinese_path_under_an_ascii_locale(cli, workdir):
    cli("new 算子/scale --cpp")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "ascendrun", "op", "算子/scale", "--shape", "9", "--random", "0", "--verify"]
    result = subprocess.run(command, env=env, capture_output=True, timeout=120)
    assert result.returncode == 0 and b"verified 9 elements" in result.stdout, result.stderr


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ascendrun.BadInput, match=r"cannot build in .*file.*ASCENDRUN_CACHE"):
        write_whole(tmp_path / "file" / "k.h", "")
