"""The same settings give the same fields in a C++ program, a project's host side, pyasc and an operator."""

import importlib
import json
import re
import struct
from pathlib import Path

import numpy as np
import pytest

from ascendrun import lang
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.errors import BadInput
from ascendrun.ops import matmul_tiling
from ascendrun.pyasc.modules.importer import pyasc_session
from ascendrun.runtime import Options, Runtime

FIELDS = """
    usedCoreNum M N Ka Kb singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1 stepM stepN isBias
    transLength iterateOrder shareMode shareL1Size shareL0CSize shareUbSize batchM batchN singleBatchM singleBatchN
    stepKa stepKb depthAL1CacheUB depthBL1CacheUB dbL0A dbL0B dbL0C ALayoutInfoB ALayoutInfoS ALayoutInfoN ALayoutInfoG
    ALayoutInfoD BLayoutInfoB BLayoutInfoS BLayoutInfoN BLayoutInfoG BLayoutInfoD CLayoutInfoB CLayoutInfoS1
    CLayoutInfoN CLayoutInfoG CLayoutInfoS2 BatchNum mxTypePara
"""
# Every setter, in C++. Python's calls are made from these lines.
SCRIPT = """
    SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_INT8, true)
    SetBType(TPosition::TSCM, CubeFormat::NZ, DataType::DT_INT8, true)
    SetCType(TPosition::VECIN, CubeFormat::ND_ALIGN, DataType::DT_FLOAT16)
    SetBiasType(TPosition::GM, CubeFormat::ND, DataType::DT_INT32)
    SetOrgShape(3000, 2000, 1100, 1200)
    SetShape(2900, -1, 1000)
    SetDim(40)
    EnableBias(true)
    SetSparse(true)
    SetDequantType(DequantType::TENSOR)
    SetMadType(MatrixMadType::HF32)
    SetMatmulConfigParams(0, false, ScheduleType::OUTER_PRODUCT)
    SetTraverse(MatrixTraverse::FIRSTN)
    SetFixSplit(96)
    SetSplitRange(-1, 64, 128, -1, 32, 128)
    SetSingleRange(-1, -1, 600, 1000)
    SetAlignSplit(160, -1, -1)
    EnableMultiCoreSplitK(true)
    SetBufferSpace(400000, 100000, 90000, 512)
    SetDoubleBuffer(true, false, true, false)
    SetBatchInfoForNormal(2, 3, 4, 5, 6)
    SetALayout(7, 8, 9, 10, 11)
    SetBLayout(12, 13, 14, 15, 16)
    SetCLayout(17, 18, 19, 20, 21)
    SetBatchNum(3)
""".strip().splitlines()
IN_CPP = "".join(f"tiler.{line.strip()};" for line in SCRIPT)


def run_script(host, tiler, tiling):
    for line in SCRIPT:
        name, arguments = line.strip().split("(")
        method = getattr(tiler, re.sub(r"(?<!^)([A-Z])", r"_\1", name).lower())
        arguments = re.sub(r"(\w+)::", r"host.\1.", arguments).replace("true", "True").replace("false", "False")
        assert not method(*eval(f"({arguments[:-1]},)", {"host": host}))
    assert tiler.get_tiling(tiling) == 0
    return tiling


@pytest.fixture
def expected(capfd):
    tiling = run_script(matmul_tiling, matmul_tiling.MultiCoreMatmulTiling(DEFAULT_SOC), lang.TCubeTiling())
    assert capfd.readouterr().err == ""
    fields = dict(zip(FIELDS.split(), vars(tiling).values(), strict=True))
    assert [fields[name] for name in ("Kb", "baseM", "baseK", "dbL0C", "CLayoutInfoS2")] == [1200, 96, 128, 2, 21]
    return fields


def test_a_cpp_program(compiler, expected, tree, cli, capfd):
    enums = [each for each in map(vars(matmul_tiling).get, matmul_tiling.__all__) if hasattr(each, "__members__")]
    numbers = [f"int({e.__name__}::{name}) == {member.value}" for e in enums for name, member in e.__members__.items()]
    shown = "".join(f'AscendC::printf("{name} %d\\n", all.cube.{name});' for name in FIELDS.split())
    source = f"""#include "kernel_operator.h"
        #include "acl/acl.h"
        #include "kernel_tiling/kernel_tiling.h"
        #include "tiling/tiling_api.h"
        using namespace matmul_tiling;
        static_assert({" && ".join(numbers)});
        static_assert(sizeof(TCubeTiling) == 200);
        struct All {{ int8_t before; AscendC::tiling::TCubeTiling cube; }};
        __global__ __vector__ void show(All all) {{ {shown} }}
        int main()
        {{
            aclInit(nullptr), aclrtSetDevice(0);
            MultiCoreMatmulTiling tiler(*platform_ascendc::PlatformAscendCManager::GetInstance());
            {IN_CPP}
            MultiCoreMatmulTiling twin = tiler;
            optiling::TCubeTiling cube, other;
            twin.SetSingleShape(160, 200, 300);
            if (tiler.GetTiling(cube) || twin.GetTiling(other)) return 1;
            int all, m, n, k, cutsM, cutsN;
            twin.GetSingleShape(m, n, k), twin.GetCoreNum(all, cutsM, cutsN);
            SysTilingTempBufSize sizes{{7, 0, 0}};
            MultiCoreMatmulGetTmpBufSize(cube, sizes);
            printf("twin %d %d %d %d %d %d\\n", m, n, k, all, cutsM, cutsN);
            printf("base %d %d %d\\n", tiler.GetBaseM(), tiler.GetBaseN(), tiler.GetBaseK());
            printf("sizes %d %d %d\\n", sizes.ubSize, sizes.l1Size, sizes.l0cSize);
            MatmulApiTiling small(PlatformInfo{{platform_ascendc::SocVersion::ASCEND910B, 512, 1024, 0, 2048, 2048}});
            small.SetShape(64, 64, 64);
            printf("status %d\\n", int(small.GetTiling(other)));
            All data{{}};
            cube.SaveToBuffer(&data.cube, cube.GetDataSize());
            show<<<1, nullptr, nullptr>>>(data);
            aclrtSynchronizeDevice();
        }}"""
    tree({"main.asc": source})
    reply = cli("run --json main.asc")
    assert json.loads(reply.stdout)["findings"] == []
    printed = capfd.readouterr().err + reply.stderr
    lines = dict(line.split(" ", 1) for line in printed.splitlines())
    assert {name: int(lines[name]) for name in FIELDS.split()} == expected
    assert (lines["twin"], lines["status"]) == ("160 200 300 40 19 10", "-1")
    assert lines["base"] == "{baseM} {baseN} {baseK}".format_map(expected)
    assert lines["sizes"] == "7 {shareL1Size} {shareL0CSize}".format_map(expected)
    assert "need 2048 bytes of L1, and it offers 512" in printed


PROJECT = """#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"
namespace optiling {{
BEGIN_TILING_DATA_DEF(Data)
TILING_DATA_FIELD_DEF(uint8_t, before);
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, Data)
static ge::graphStatus Tile(gert::TilingContext* context)
{{
    using namespace matmul_tiling;
    MultiCoreMatmulTiling tiler{{platform_ascendc::PlatformAscendC(context->GetPlatformInfo())}};
    {setters}
    tiler.SetDim(context->GetInputShape(0)->GetStorageShape().GetDim(0) - 1);
    Data data;
    if (tiler.GetTiling(data.cube) == -1) return ge::GRAPH_FAILED;
    data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());
    context->SetBlockDim(data.cube.get_usedCoreNum());
    return ge::GRAPH_SUCCESS;
}}
IMPL_OP_OPTILING(Probe).Tiling(Tile);
}}
struct Probe : ops::OpDef {{
    explicit Probe(const char* name) : OpDef(name)
    {{
        Input("x").DataType({{ge::DT_FLOAT}}).Format({{ge::FORMAT_ND}});
        Output("y").DataType({{ge::DT_FLOAT}}).Format({{ge::FORMAT_ND}});
        AICore().AddConfig("ascend910b");
    }}
}};
namespace ops {{ OP_ADD(Probe); }}
"""


def test_a_projects_host_side(any_compiler, expected, tree, cli_json):
    tree({"probe/op_host/probe.cpp": PROJECT.format(setters=IN_CPP), "probe/op_kernel/probe.cpp": ""})
    assert cli_json("tiling probe --shape 41")["tiling"] == {"before": 0, "cube": expected}
    assert "GetTiling fails: SetDim gave 0 cores" in cli_json("tiling probe --shape 1", code=2)["error"]


def test_pyasc(expected):
    with pyasc_session(Runtime(DEFAULT_SOC, Options(host_program=True))):
        asc, host = importlib.import_module("asc"), importlib.import_module("asc.lib.host")
        tiling = run_script(host, host.MultiCoreMatmulTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling())
        assert list(struct.unpack("50i", tiling.pack())) == list(expected.values())

        @asc.jit
        def kernel(out: asc.GlobalAddress, tiling: asc.adv.TCubeTiling):
            tensor = asc.GlobalTensor()
            tensor.set_global_buffer(out)
            tiling.base_m = tiling.base_m + tiling.k_b
            tensor.set_value(0, tiling.base_m)

        kernel[1](out := np.zeros(1, np.int32), tiling)
        assert (out[0], tiling.base_m) == (1296, 96)


def test_a_field_of_an_operators_struct(expected):
    class Tiling(lang.Struct):
        before = lang.Field(lang.int8, 5)
        cube = lang.StructField(lang.TCubeTiling)

    tiling = Tiling()
    run_script(matmul_tiling, matmul_tiling.MultiCoreMatmulTiling(DEFAULT_SOC), tiling.cube)
    assert tiling.pack() == struct.pack("b50i", 5, *expected.values())
    assert Tiling.unpack(tiling.pack()) == tiling != Tiling()
    assert tiling.to_dict() == {"before": 5, "cube": expected}
    tiling.copy().cube.k_b = 0
    assert tiling.cube.k_b == 1200
    tiling.cube.m = 2**31
    with pytest.raises(BadInput, match=r"TCubeTiling\.M is of type int32"):
        tiling.pack()


def test_the_example_of_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "matmul-tiling.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], names := {})
    cube = names["tile"](DEFAULT_SOC, 3072, 4096, 4096).cube
    assert (cube.used_core_num, cube.base_m, cube.base_n, cube.base_k) == (24, 128, 256, 64)
