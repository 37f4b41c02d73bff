// Handles to the device's pipes, queues, buffers, pools and allocators. A handle is a per-core number; 0 is none yet.
#pragma once
#include "tensors.h"

namespace ascendrun {

template <typename T, typename... Values>
AscendC::LocalTensor<T> tensor_from(const char* name, const Values&... values)
{
    return AscendC::LocalTensor<T>::at(call<Place>(name, TypeOf<T>{}, values...));
}

}  // namespace ascendrun

namespace AscendC {

using QuePosition = TPosition;
using TEventID = int8_t;
using TBufHandle = uint8_t*;
struct DataCopyParams;

// How a pool class of the user's gives memory to a queue or a TBuf.
template <typename Holder>
class PlacedByPool {
public:
    void InitStartBufHandle(TBufHandle, uint8_t count, uint32_t) { placed_count_ = count; }

    template <typename Pool>
    void InitBufHandle(Pool* pool, uint32_t index, TBufHandle, uint32_t address, uint32_t bytes)
    {
        const int64_t holder = static_cast<Holder*>(this)->make();
        ascendrun::call("place_buffer", pool->make(), holder, index, placed_count_, address, bytes);
    }

private:
    uint8_t placed_count_ = 0;
};

template <TPosition Source, TPosition Target, int32_t Depth, auto Mask = 0>
class TQueBind : public PlacedByPool<TQueBind<Source, Target, Depth, Mask>> {
public:
    template <typename T>
    LocalTensor<T> AllocTensor()
    {
        return ascendrun::tensor_from<T>("alloc_tensor", handle_);
    }

    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor) { tensor = AllocTensor<T>(); }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor)
    {
        return ascendrun::call<bool>("enque", handle_, tensor);
    }

    template <TPosition From, TPosition To, typename T>
    bool EnQue(const LocalTensor<T>& tensor)
    {
        return ascendrun::call<bool>("enque", handle_, tensor, From, To);
    }

    template <typename T>
    LocalTensor<T> DeQue() { return ascendrun::tensor_from<T>("deque", handle_); }

    template <TPosition From, TPosition To, typename T>
    LocalTensor<T> DeQue()
    {
        return ascendrun::tensor_from<T>("deque", handle_, From, To);
    }

    template <typename T>
    void DeQue(LocalTensor<T>& tensor) { tensor = DeQue<T>(); }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor)
    {
        ascendrun::call("free_tensor", handle_, tensor);
    }

    bool VacantInQue() { return ask<bool>("vacant_in_que"); }
    bool HasTensorInQue() { return ask<bool>("has_tensor_in_que"); }
    bool HasIdleBuffer() { return ask<bool>("has_idle_buffer"); }
    int32_t GetTensorCountInQue()
    {
        return ask<int32_t>("get_tensor_count_in_que");
    }
    void FreeAllEvent() { ask<void>("free_all_event"); }

    int64_t make()
    {
        if constexpr (std::is_integral_v<decltype(Mask)>) {
            if (Mask != 0) ascendrun::refuse("a queue with a mask that converts between ND and NZ");
        } else {
            ascendrun::refuse("a queue with a TQueConfig");
        }
        return handle_ = ascendrun::call<int64_t>("make_queue", handle_, Source, Target, Depth);
    }

private:
    template <typename T>
    T ask(const char* method)
    {
        return ascendrun::call<T>("ask_queue", handle_, ascendrun::Text{method});
    }

    int64_t handle_ = 0;
};

// The device works out the other end of the route, which MAX leaves open.
template <TPosition Position, int32_t Depth, auto Mask = 0>
class TQue : public TQueBind<Position, TPosition::MAX, Depth, Mask> {};

template <TPosition Position = TPosition::LCM>
class TBuf : public PlacedByPool<TBuf<Position>> {
public:
    template <typename T>
    LocalTensor<T> Get() const
    {
        return ascendrun::tensor_from<T>("buffer_tensor", handle_, nullptr, 0);
    }

    template <typename T>
    LocalTensor<T> Get(uint32_t size) const
    {
        return GetWithOffset<T>(size, 0);
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t byteOffset) const
    {
        return ascendrun::tensor_from<T>("buffer_tensor", handle_, size, byteOffset);
    }

    // A TBuf can stand in for a queue. It has one tensor and no events, on a chip too.
    template <typename T> LocalTensor<T> AllocTensor() const { return Get<T>(); }
    template <typename T> LocalTensor<T> DeQue() const { return Get<T>(); }
    template <typename T> void EnQue(const LocalTensor<T>&) const {}
    template <typename T> void FreeTensor(const LocalTensor<T>&) const {}

    int64_t make()
    {
        return handle_ = ascendrun::call<int64_t>("make_buffer", handle_, Position);
    }

private:
    int64_t handle_ = 0;
};

// What a TPipe and a TBufPool share.
class BufferOwner {
public:
    template <typename Queue>
    bool InitBuffer(Queue& queue, uint8_t count, uint32_t bytes)
    {
        return ascendrun::call<bool>("init_buffer", handle_, queue.make(), count, bytes);
    }

    template <TPosition Position>
    bool InitBuffer(TBuf<Position>& buffer, uint32_t bytes)
    {
        return ascendrun::call<bool>("init_buffer", handle_, buffer.make(), nullptr, bytes);
    }

    template <typename Pool>
    bool InitBufPool(Pool& pool, uint32_t bytes)
    {
        return ascendrun::call<bool>("init_pool", handle_, pool.make(), bytes, nullptr);
    }

    template <typename Pool, typename Shared, typename = decltype(Shared::poolPos)>
    bool InitBufPool(Pool& pool, uint32_t bytes, Shared& shared)
    {
        return ascendrun::call<bool>("init_pool", handle_, pool.make(), bytes, shared.make());
    }

    void Reset() { tell("reset"); }

protected:
    void tell(const char* method)
    {
        ascendrun::call("tell_owner", handle_, ascendrun::Text{method});
    }

    int64_t handle_ = 0;
};

template <TPosition Position, uint32_t BufferCount = 4>
class TBufPool : public BufferOwner {
public:
    static constexpr TPosition poolPos = Position;

    int64_t make()
    {
        return handle_ = ascendrun::call<int64_t>("make_pool", handle_, Position, BufferCount);
    }
};

class TPipe : public BufferOwner {
public:
    TPipe()
    {
        handle_ = ascendrun::call<int64_t>("make_pipe", reinterpret_cast<intptr_t>(this));
    }

    ~TPipe() { ascendrun::call("drop_pipe", handle_, reinterpret_cast<intptr_t>(this)); }

    void Init() { tell("init"); }
    void Destroy() { tell("destroy"); }
    void DestroyWithoutPipeAll() { tell("destroy_without_pipe_all"); }

    TEventID FetchEventID(HardEvent event)
    {
        return ascendrun::call<TEventID>("fetch_event_id", handle_, event);
    }

    template <HardEvent Event>
    TEventID FetchEventID() { return FetchEventID(Event); }

    template <HardEvent Event>
    TEventID AllocEventID()
    {
        return ascendrun::call<TEventID>("alloc_event_id", handle_, Event);
    }

    template <HardEvent Event>
    void ReleaseEventID(TEventID id)
    {
        ascendrun::call("release_event_id", handle_, id, Event);
    }

    uint8_t* GetBaseAddr(int8_t position)
    {
        return ascendrun::call<uint8_t*>("base_address", handle_, position);
    }

    template <typename T>
    void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t bytes)
    {
        ascendrun::call("init_spill", handle_, workspace, bytes);
    }

    template <typename T, typename Amount = DataCopyParams>
    void WriteSpmBuffer(const LocalTensor<T>& tensor, const Amount& amount, int32_t offset = 0)
    {
        ascendrun::call("spill", handle_, ascendrun::Text{"write_spm_buffer"}, tensor, amount, offset);
    }

    template <typename T, typename Amount = DataCopyParams>
    void ReadSpmBuffer(const LocalTensor<T>& tensor, const Amount& amount, int32_t offset = 0)
    {
        ascendrun::call("spill", handle_, ascendrun::Text{"read_spm_buffer"}, tensor, amount, offset);
    }
};

template <Hardware Memory = Hardware::UB>
class LocalMemAllocator {
public:
    LocalMemAllocator()
        : handle_(ascendrun::call<int64_t>("make_allocator", Memory)) {}

    uint32_t GetCurAddr() const
    {
        return ascendrun::call<uint32_t>("next_address", handle_);
    }

    template <TPosition Position, typename T>
    LocalTensor<T> Alloc(uint32_t size)
    {
        return ascendrun::tensor_from<T>("allocate", handle_, Position, size);
    }

    template <typename T>
    LocalTensor<T> Alloc(uint32_t size)
    {
        return ascendrun::tensor_from<T>("allocate", handle_, nullptr, size);
    }

    template <TPosition Position, typename T, uint32_t Size>
    LocalTensor<T> Alloc() { return Alloc<Position, T>(Size); }

    template <typename T, uint32_t Size>
    LocalTensor<T> Alloc() { return Alloc<T>(Size); }

private:
    int64_t handle_;
};

template <pipe_t Source, pipe_t Target>
class TQueSync {
public:
    void SetFlag(TEventID id)
    {
        ascendrun::call("set_between", Source, Target, id);
    }
    void WaitFlag(TEventID id)
    {
        ascendrun::call("wait_between", Source, Target, id);
    }
};

template <typename T, TPosition Position>
bool PopStackBuffer(LocalTensor<T>& tensor)
{
    tensor = ascendrun::tensor_from<T>("stack_buffer", Position);
    return true;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr()
{
    return ascendrun::call<AscendC::TPipe*>("pipe_address");
}

namespace AscendC {
using ::GetTPipePtr;
}
