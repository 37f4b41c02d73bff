"""What `import asc` gives, and only inside a session."""

import importlib
import importlib.util
import sys

import numpy as np
import pytest

from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.errors import BadInput, Unsupported
from ascendrun.pyasc.modules import exported
from ascendrun.pyasc.modules.importer import pyasc_session
from ascendrun.pyasc.values.missing import Missing
from ascendrun.runtime import Runtime


def test_asc_exists_only_during_a_session():
    before = importlib.util.find_spec("asc")
    with pyasc_session(Runtime(DEFAULT_SOC)):
        from asc.language.core.dtype import KnownTypes
        from asc.runtime import config

        assert (KnownTypes.int_.sizeof(), config.Backend("NPU").name) == (4, "NPU")
    assert importlib.util.find_spec("asc") == before
    assert "asc.runtime.config" not in sys.modules


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("asc", exported.LANGUAGE),
        ("asc.language.adv", exported.LIBRARY),
        ("asc.lib.runtime", exported.RUNTIME),
    ],
)
def test_each_name_is_simulated_or_refused_by_name(session, module, names):
    values = {name: getattr(importlib.import_module(module), name) for name in names}
    absent = {name: value for name, value in values.items() if isinstance(value, Missing)}
    assert absent
    for name, value in absent.items():
        for use in (lambda each: each(), lambda each: each.member, lambda each: each[0]):
            with pytest.raises(Unsupported, match=name):
                use(value)


def test_a_typing_error_is_no_missing_feature(asc):
    with pytest.raises(AttributeError, match="data_cpy"):
        _ = asc.data_cpy
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("asc.runtim")


def test_struct_constructors_have_pyascs_order_defaults_and_keywords(asc):
    fixpipe = asc.FixpipeParamsV220(16, 16, 16, 16, asc.QuantModes.F322F16)
    assert (fixpipe.quant_pre.name, fixpipe.relu_en) == ("F322F16", False)
    repeat = asc.LoadDataRepeatParam(3, 5)
    assert (repeat.repeat_time, repeat.repeat_stride) == (3, 5)
    assert asc.LoadData2DParams().repeat_times == 1
    assert asc.DataCopyEnhancedParams(is_relu_in=True).is_relu
    assert isinstance(repeat, asc.LoadDataRepeatParam)


def test_a_cube_kernel(asc, findings):
    config = importlib.import_module("asc.runtime.config")

    @asc.jit(kernel_type=config.KernelType.AIC_ONLY, insert_sync=True)
    def kernel(a, b, c):
        a_gm, b_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
        a_gm.set_global_buffer(a)
        b_gm.set_global_buffer(b)
        c_gm.set_global_buffer(c)
        left = asc.LocalTensor(a.dtype, asc.TPosition.A2, 0, 256)
        right = asc.LocalTensor(b.dtype, asc.TPosition.B2, 0, 256)
        product = asc.LocalTensor(c.dtype, asc.TPosition.CO1, 0, 256)
        asc.load_data(left, a_gm, asc.LoadData2DParams())
        asc.load_data(right, b_gm, asc.LoadData2DParams())
        params = asc.MmadParams(16, 16, 16, unit_flag=0, cmatrix_source=False, cmatrix_init_val=True)
        asc.mmad(product, left, right, params)
        asc.fixpipe(c_gm, product, asc.FixpipeParamsV220(16, 16, 16, 16), asc.FixpipeConfig.cfg_row_major())

    a, b = np.random.default_rng(0).integers(-4, 5, (2, 16, 16)).astype(np.float16)
    c = np.zeros((16, 16), np.float32)
    kernel[1](a, b, c)
    assert (c.tolist(), findings()) == ((a @ b.T).tolist(), [])


def test_the_platform_and_streams(asc):
    config, rt = asc.runtime.config, asc.lib.runtime
    cube_cores = (rt.DeviceModuleType.RT_MODULE_TYPE_AICORE, rt.DeviceInfoType.INFO_TYPE_CORE_NUM)
    config.set_platform("NPU", config.Platform.Ascend910B4_1)
    assert (rt.current_platform(), rt.device_info(*cube_cores), rt.is_model()) == ("Ascend910B4-1", 20, False)
    config.set_platform(config.Backend.Model)
    assert rt.get_soc_version() is config.Platform.Ascend910B1
    config.set_platform("Model", "Ascend910B2C")
    assert (rt.current_platform(), rt.device_info(*cube_cores)) == ("Ascend910B2C", 24)
    with pytest.raises(BadInput, match="no Backend GPU"):
        config.set_platform("GPU")

    @asc.jit
    def kernel():
        pass

    stream = rt.create_stream()
    rt.destroy_stream(stream)
    with pytest.raises(BadInput, match="destroyed"):
        kernel[1, stream]()


def test_torchs_npu_device_is_the_cpu(asc):
    torch = pytest.importorskip("torch")
    importlib.import_module("torch_npu")

    @asc.jit
    def kernel(x):
        tensor = asc.GlobalTensor()
        tensor.set_global_buffer(x)
        tensor.set_value(0, tensor.get_value(0) + 1)

    host = torch.zeros(2)
    made = [torch.zeros(2, device="npu"), torch.zeros(2, device=torch.device("npu:0")), host.npu(), host.to("npu")]
    for tensor in made:
        earlier = tensor.cpu()
        kernel[1](tensor)
        torch.npu.synchronize()
        assert (tensor.tolist(), earlier.tolist(), host.tolist()) == ([1, 0], [0, 0], [0, 0])
