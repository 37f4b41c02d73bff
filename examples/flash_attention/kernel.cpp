// Each vector core takes blocks of queries and walks along the keys. Its cube core makes both products of each step.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr uint32_t QUERIES = 64, KEYS = 128;
constexpr uint32_t BLOCK = 8, REPEAT = 64;  // floats

struct AttentionTiling {
    TCubeTiling scores;
    TCubeTiling context;
    uint32_t heads;
    uint32_t queries;
    uint32_t keys;
    uint32_t depth;
    float scale;
};

using InGm = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using TransposedInGm = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
using InUb = MatmulType<TPosition::VECCALC, CubeFormat::ND, half>;
using SumsInUb = MatmulType<TPosition::VECCALC, CubeFormat::ND, float>;

template <HardEvent Event>
__aicore__ inline void Order()
{
    const TEventID id = GetTPipePtr()->FetchEventID(Event);
    SetFlag<Event>(id);
    WaitFlag<Event>(id);
}

template <typename T>
__aicore__ inline LocalTensor<T> Reserve(uint32_t count)
{
    TBuf<TPosition::VECCALC> buffer;
    GetTPipePtr()->InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>();
}

class Attention {
public:
    Matmul<InGm, TransposedInGm, SumsInUb> scoring;
    Matmul<InUb, InGm, SumsInUb> mixing;

    __aicore__ inline void Init(GM_ADDR q, GM_ADDR k, GM_ADDR v, GM_ADDR y, const AttentionTiling& tiling)
    {
        t = &tiling;
        pitch = AlignUp(t->depth, 16);
        qGm.SetGlobalBuffer((__gm__ half*)q);
        kGm.SetGlobalBuffer((__gm__ half*)k);
        vGm.SetGlobalBuffer((__gm__ half*)v);
        yGm.SetGlobalBuffer((__gm__ half*)y);
        scores = Reserve<float>(QUERIES * KEYS);
        weights = Reserve<half>(QUERIES * KEYS);
        part = Reserve<float>(QUERIES * pitch);
        total = Reserve<float>(QUERIES * pitch);
        result = Reserve<half>(QUERIES * pitch);
        sums = Reserve<float>(QUERIES * BLOCK);
        maxima = Reserve<float>(QUERIES * BLOCK);
        decays = Reserve<float>(QUERIES * BLOCK);
        scratch = Reserve<uint8_t>(QUERIES * (REPEAT + 2 * BLOCK) * sizeof(float));
        // The last side is the length of a row of C.
        scoring.SetOrgShape(QUERIES, KEYS, t->depth, t->depth, KEYS);
        mixing.SetOrgShape(QUERIES, t->depth, KEYS, KEYS, pitch);
    }

    __aicore__ inline void Attend(uint32_t head, uint32_t firstQuery)
    {
        rows = t->queries - firstQuery < QUERIES ? t->queries - firstQuery : QUERIES;
        const uint64_t queryStart = (uint64_t(head) * t->queries + firstQuery) * t->depth;
        for (uint32_t firstKey = 0; firstKey < t->keys; firstKey += KEYS) {
            const uint32_t columns = t->keys - firstKey < KEYS ? t->keys - firstKey : KEYS;
            const uint64_t keyStart = (uint64_t(head) * t->keys + firstKey) * t->depth;
            Score(queryStart, keyStart, columns);
            if (firstKey == 0) {
                Weigh<false>(columns);
                Mix(total, keyStart, columns);
            } else {
                Weigh<true>(columns);
                Mix(part, keyStart, columns);
                ByRow<false>(decays);
                Add(total, total, part, rows * pitch);
            }
        }
        Store(queryStart);
    }

private:
    __aicore__ inline void Score(uint64_t queryStart, uint64_t keyStart, uint32_t columns)
    {
        scoring.SetTail(rows, columns, t->depth);
        scoring.SetTensorA(qGm[queryStart]);
        scoring.SetTensorB(kGm[keyStart], true);
        Order<HardEvent::V_MTE2>();  // a result arrives in UB by a copy, which does not wait for the vector pipe
        scoring.IterateAll(scores);
        scoring.End();
    }

    // Leaves exp(score - the greatest so far) in `weights`, and in `decays` how much that shrinks the earlier keys.
    template <bool IsUpdate>
    __aicore__ inline void Weigh(uint32_t columns)
    {
        Muls(scores, scores, t->scale, rows * KEYS);
        PipeBarrier<PIPE_V>();
        const SoftMaxShapeInfo shape{rows, KEYS, rows, columns};
        SoftmaxFlashV2<float, IsUpdate>(scores, sums, maxima, scores, decays, sums, maxima, scratch, {}, shape);
        PipeBarrier<PIPE_V>();
        Order<HardEvent::MTE3_V>();  // the last weights, and the last result, have left
        Cast(weights, scores, RoundMode::CAST_RINT, rows * KEYS);
    }

    __aicore__ inline void Mix(const LocalTensor<float>& into, uint64_t keyStart, uint32_t columns)
    {
        mixing.SetTail(rows, t->depth, columns);
        mixing.SetTensorA(weights);
        mixing.SetTensorB(vGm[keyStart]);
        mixing.IterateAll(into);
        mixing.End();
    }

    // Each row's factor fills a block, so a block stride of 0 spreads it along the row.
    template <bool Divides>
    __aicore__ inline void ByRow(const LocalTensor<float>& factors)
    {
        const uint8_t rowBlocks = pitch / BLOCK;
        const BinaryRepeatParams strides{1, 1, 0, rowBlocks, rowBlocks, 1};
        PipeBarrier<PIPE_V>();
        for (uint32_t first = 0; first < t->depth; first += REPEAT) {
            const uint64_t lanes = t->depth - first < REPEAT ? t->depth - first : REPEAT;
            if constexpr (Divides) {
                Div(total[first], total[first], factors, lanes, rows, strides);
            } else {
                Mul(total[first], total[first], factors, lanes, rows, strides);
            }
        }
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void Store(uint64_t queryStart)
    {
        ByRow<true>(sums);
        Cast(result, total, RoundMode::CAST_RINT, rows * pitch);
        Order<HardEvent::V_MTE3>();
        DataCopyPad(yGm[queryStart], result, {uint16_t(rows), uint32_t(t->depth * sizeof(half)), 0, 0, 0});
    }

    const AttentionTiling* t;
    uint32_t rows, pitch;
    GlobalTensor<half> qGm, kGm, vGm, yGm;
    LocalTensor<float> scores, part, total, sums, maxima, decays;
    LocalTensor<half> weights, result;
    LocalTensor<uint8_t> scratch;
};

extern "C" __global__ __aicore__ void flash_attention(GM_ADDR q, GM_ADDR k, GM_ADDR v, GM_ADDR y, GM_ADDR workspace,
                                                      GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    REGISTER_TILING_DEFAULT(AttentionTiling);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    Attention attention;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), attention.scoring, &t.scores, attention.mixing, &t.context);
    attention.Init(q, k, v, y, t);
    const uint32_t blocksPerHead = (t.queries + QUERIES - 1) / QUERIES;
    for (uint32_t task = GetBlockIdx(); task < t.heads * blocksPerHead; task += GetBlockNum() * GetTaskRation()) {
        attention.Attend(task / blocksPerHead, task % blocksPerHead * QUERIES);
    }
}
