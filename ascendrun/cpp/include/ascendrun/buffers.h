// What the generated classes of pipes, queues, buffers and pools stand on.
#pragma once
#include "tensors.h"

namespace ascendrun {

// An object of the device, known by a number that holds on one core. The device makes it when it is first used.
class Held {
public:
    void write_to(Message& message) const
    {
        const Held* volatile self = this;  // GetTPipePtr() may have given null, which the device reports
        if (self && serial_ != core_serial) renew();
        message.word('o');
        message.word(self ? number_ : 0);
    }

protected:
    bool is_made() const { return running && serial_ == core_serial; }

    // Given the number so far, the one to use: the same if this core has a like object under it.
    int64_t (*make_)(int64_t) = nullptr;

private:
    void renew() const
    {
        number_ = make_(number_);
        serial_ = core_serial;
    }

    mutable int64_t number_ = 0;
    mutable int64_t serial_ = -1;
};

}  // namespace ascendrun

namespace AscendC {

using QuePosition = TPosition;
using TEventID = int8_t;
constexpr TEventID INVALID_TEVENTID = -1;

enum class TBufState : uint8_t { FREE, OCCUPIED, ENQUE, DEQUE };

struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

constexpr TQueConfig GetTQueConfig(bool nd2nz, bool nz2nd, bool scmBlockGroup, uint32_t bufferLen,
                                   uint32_t bufferNumber, uint32_t consumerSize, const TPosition consumer[],
                                   bool enableStaticEvtId, bool enableLoopQueue = false)
{
    TQueConfig config{nd2nz, nz2nd, scmBlockGroup, bufferLen, bufferNumber, consumerSize};
    for (uint32_t i = 0; i < consumerSize && i < 8; ++i) config.consumer[i] = consumer[i];
    config.enableStaticEvtId = enableStaticEvtId;
    config.enableLoopQueue = enableLoopQueue;
    return config;
}

constexpr TQueConfig GetTQueConfig(int32_t mask) { return {bool(mask & 1), bool(mask & 2), bool(mask & 4)}; }
constexpr TQueConfig GetTQueConfig(const TQueConfig* config) { return *config; }

template <TPosition src, TPosition dst, int32_t depth, auto mask> class TQueBind;
template <TPosition pos, int32_t depth = 1, auto mask = 0> using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;

}  // namespace AscendC

namespace ascendrun {

// A class's template argument as the device takes it. QueueConfig in queues.py reads a TQueConfig's number.
template <typename T>
constexpr auto plain(T value)
{
    if constexpr (std::is_convertible_v<T, const AscendC::TQueConfig*>) {
        return int64_t{value->bufferLen} << 32 | int64_t{uint8_t(value->bufferNumber)} << 24 | value->scmBlockGroup << 2;
    } else {
        return value;
    }
}

// An empty tensor in the handle's buffer.
inline AscendC::LocalTensor<uint8_t> tensor_of(AscendC::TBufHandle buffer)
{
    return AscendC::LocalTensor<uint8_t>::at({0, 0, buffer});
}

}  // namespace ascendrun
