// What the generated classes of pipes, queues, buffers and pools stand on.
#pragma once
#include "tensors.h"

namespace ascendrun {

// An object of the device, known by a number that holds on one core. The device makes it when it is first used.
class Held {
public:
    void write_to(Message& message) const
    {
        if (serial_ != core_serial) renew();
        message.word('o');
        message.word(number_);
    }

protected:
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
using TBufHandle = uint8_t*;

}  // namespace AscendC
