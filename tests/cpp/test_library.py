"""The library's host side: tiling classes, tiling queries, and shapes that only C++ tensors carry."""


def test_a_tiling_class_is_saved_as_the_plain_struct(compiler, scene):
    run = scene("library", "tiling_class")
    assert run.printed.splitlines() == ["124", "1 70000 6", "-1 10 11 12 13 14 15 -1 -1 16"]
    assert run.findings == []


def test_saving_to_a_short_buffer_writes_nothing(scene):
    run = scene("library", "short_buffer", code=3)
    assert run.printed == "5\n"
    assert "8 bytes of tiling data and room for 4" in run.reply["findings"][0]["message"]


def test_top_k_takes_tensors_that_were_only_declared(scene):
    assert scene("library", "top_k").printed.splitlines() == ["131 130", "31 30"]


def test_noted_shapes_and_layouts_reach_the_device(scene):
    assert scene("library", "shapes").printed.splitlines() == ["96 99", "1 17 0", "0.5 1"]


def test_a_tiling_field_that_is_not_worked_out_is_refused_by_name(compiler, run, write):
    source = write("field.asc", '#include "tiling/tiling_api.h"\nint main() { return PadTiling().blocksPerRow; }\n')
    assert "PadTiling::blocksPerRow" in str(run(source, code=4).reply["error"])


def test_softmax_and_a_norm_take_their_tilings_from_the_host(compiler, scene):
    run = scene("norms", "")
    assert run.printed.splitlines() == ["0 1 2 0", "0.125 1 7.000 9.472 1.000 3.750"]  # 9.472 is 8 + 4 / e
    assert run.findings == []


def test_a_group_barrier_is_made_by_its_constructor(compiler, run, write):
    source = """
        #include "acl/acl.h"
        #include "kernel_operator.h"
        __global__ __vector__ void meet(GM_ADDR workspace) {
            AscendC::GroupBarrier<AscendC::PipeMode::MTE3_MODE> barrier(workspace, 1, 1);
            AscendC::GetBlockIdx() ? barrier.Arrive(0) : barrier.Wait(0);
            AscendC::printf("%d %d\\n", int(AscendC::GetBlockIdx()), int(barrier.GetWorkspaceLen()));
        }
        int main() {
            void* workspace;
            aclrtSetDevice(0);
            aclrtMalloc(&workspace, 512, ACL_MEM_MALLOC_HUGE_FIRST);
            aclrtMemset(workspace, 512, 0, 512);
            meet<<<2, nullptr, nullptr>>>(static_cast<uint8_t*>(workspace));
            aclrtSynchronizeDevice();
            return aclrtFree(workspace);
        }
    """
    ran = run(write("meet.asc", source))
    assert (ran.printed.splitlines(), ran.findings) == (["1 512", "0 512"], [])
