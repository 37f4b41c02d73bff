// Handles to the device's pipes, queues, buffers, pools and allocators. A handle is a per-core number; 0 is none yet.
#pragma once
#include "tensors.h"

namespace ascendrun {

template <typename T, typename... Values>
AscendC::LocalTensor<T> tensor_from(const char* name, const Site& site, const Values&... values)
{
    return AscendC::LocalTensor<T>::at(call<Place>(name, site, TypeOf<T>{}, values...));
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
    void InitBufHandle(Pool* pool, uint32_t index, TBufHandle, uint32_t address, uint32_t bytes,
                       CallSite site = CallSite::here())
    {
        const int64_t holder = static_cast<Holder*>(this)->make(site);
        ascendrun::call("place_buffer", site, pool->make(site), holder, index, placed_count_, address, bytes);
    }

private:
    uint8_t placed_count_ = 0;
};

template <TPosition Source, TPosition Target, int32_t Depth, auto Mask = 0>
class TQueBind : public PlacedByPool<TQueBind<Source, Target, Depth, Mask>> {
public:
    template <typename T>
    LocalTensor<T> AllocTensor(CallSite site = CallSite::here())
    {
        return ascendrun::tensor_from<T>("alloc_tensor", site, handle_);
    }

    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, CallSite site = CallSite::here()) { tensor = AllocTensor<T>(site); }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, CallSite site = CallSite::here())
    {
        return ascendrun::call<bool>("enque", site, handle_, tensor);
    }

    template <TPosition From, TPosition To, typename T>
    bool EnQue(const LocalTensor<T>& tensor, CallSite site = CallSite::here())
    {
        return ascendrun::call<bool>("enque", site, handle_, tensor, From, To);
    }

    template <typename T>
    LocalTensor<T> DeQue(CallSite site = CallSite::here()) { return ascendrun::tensor_from<T>("deque", site, handle_); }

    template <TPosition From, TPosition To, typename T>
    LocalTensor<T> DeQue(CallSite site = CallSite::here())
    {
        return ascendrun::tensor_from<T>("deque", site, handle_, From, To);
    }

    template <typename T>
    void DeQue(LocalTensor<T>& tensor, CallSite site = CallSite::here()) { tensor = DeQue<T>(site); }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor, CallSite site = CallSite::here())
    {
        ascendrun::call("free_tensor", site, handle_, tensor);
    }

    bool VacantInQue(CallSite site = CallSite::here()) { return ask<bool>("vacant_in_que", site); }
    bool HasTensorInQue(CallSite site = CallSite::here()) { return ask<bool>("has_tensor_in_que", site); }
    bool HasIdleBuffer(CallSite site = CallSite::here()) { return ask<bool>("has_idle_buffer", site); }
    int32_t GetTensorCountInQue(CallSite site = CallSite::here())
    {
        return ask<int32_t>("get_tensor_count_in_que", site);
    }
    void FreeAllEvent(CallSite site = CallSite::here()) { ask<void>("free_all_event", site); }

    int64_t make(const CallSite& site)
    {
        if constexpr (std::is_integral_v<decltype(Mask)>) {
            if (Mask != 0) ascendrun::refuse("a queue with a mask that converts between ND and NZ", site);
        } else {
            ascendrun::refuse("a queue with a TQueConfig", site);
        }
        return handle_ = ascendrun::call<int64_t>("make_queue", site, handle_, Source, Target, Depth);
    }

private:
    template <typename T>
    T ask(const char* method, const CallSite& site)
    {
        return ascendrun::call<T>("ask_queue", site, handle_, ascendrun::Text{method});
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
    LocalTensor<T> Get(CallSite site = CallSite::here()) const
    {
        return ascendrun::tensor_from<T>("buffer_tensor", site, handle_, nullptr, 0);
    }

    template <typename T>
    LocalTensor<T> Get(uint32_t size, CallSite site = CallSite::here()) const
    {
        return GetWithOffset<T>(size, 0, site);
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t byteOffset, CallSite site = CallSite::here()) const
    {
        return ascendrun::tensor_from<T>("buffer_tensor", site, handle_, size, byteOffset);
    }

    // A TBuf can stand in for a queue. It has one tensor and no events, on a chip too.
    template <typename T> LocalTensor<T> AllocTensor(CallSite site = CallSite::here()) const { return Get<T>(site); }
    template <typename T> LocalTensor<T> DeQue(CallSite site = CallSite::here()) const { return Get<T>(site); }
    template <typename T> void EnQue(const LocalTensor<T>&) const {}
    template <typename T> void FreeTensor(const LocalTensor<T>&) const {}

    int64_t make(const CallSite& site)
    {
        return handle_ = ascendrun::call<int64_t>("make_buffer", site, handle_, Position);
    }

private:
    int64_t handle_ = 0;
};

// What a TPipe and a TBufPool share.
class BufferOwner {
public:
    template <typename Queue>
    bool InitBuffer(Queue& queue, uint8_t count, uint32_t bytes, CallSite site = CallSite::here())
    {
        return ascendrun::call<bool>("init_buffer", site, handle_, queue.make(site), count, bytes);
    }

    template <TPosition Position>
    bool InitBuffer(TBuf<Position>& buffer, uint32_t bytes, CallSite site = CallSite::here())
    {
        return ascendrun::call<bool>("init_buffer", site, handle_, buffer.make(site), nullptr, bytes);
    }

    template <typename Pool>
    bool InitBufPool(Pool& pool, uint32_t bytes, CallSite site = CallSite::here())
    {
        return ascendrun::call<bool>("init_pool", site, handle_, pool.make(site), bytes, nullptr);
    }

    template <typename Pool, typename Shared, typename = decltype(Shared::poolPos)>
    bool InitBufPool(Pool& pool, uint32_t bytes, Shared& shared, CallSite site = CallSite::here())
    {
        return ascendrun::call<bool>("init_pool", site, handle_, pool.make(site), bytes, shared.make(site));
    }

    void Reset(CallSite site = CallSite::here()) { tell("reset", site); }

protected:
    void tell(const char* method, const CallSite& site)
    {
        ascendrun::call("tell_owner", site, handle_, ascendrun::Text{method});
    }

    int64_t handle_ = 0;
};

template <TPosition Position, uint32_t BufferCount = 4>
class TBufPool : public BufferOwner {
public:
    static constexpr TPosition poolPos = Position;

    int64_t make(const CallSite& site)
    {
        return handle_ = ascendrun::call<int64_t>("make_pool", site, handle_, Position, BufferCount);
    }
};

class TPipe : public BufferOwner {
public:
    TPipe(CallSite site = CallSite::here()) : site_(site)
    {
        handle_ = ascendrun::call<int64_t>("make_pipe", site, reinterpret_cast<intptr_t>(this));
    }

    ~TPipe() { ascendrun::call("drop_pipe", site_, handle_, reinterpret_cast<intptr_t>(this)); }

    void Init(CallSite site = CallSite::here()) { tell("init", site); }
    void Destroy(CallSite site = CallSite::here()) { tell("destroy", site); }
    void DestroyWithoutPipeAll(CallSite site = CallSite::here()) { tell("destroy_without_pipe_all", site); }

    TEventID FetchEventID(HardEvent event, CallSite site = CallSite::here())
    {
        return ascendrun::call<TEventID>("fetch_event_id", site, handle_, event);
    }

    template <HardEvent Event>
    TEventID FetchEventID(CallSite site = CallSite::here()) { return FetchEventID(Event, site); }

    template <HardEvent Event>
    TEventID AllocEventID(CallSite site = CallSite::here())
    {
        return ascendrun::call<TEventID>("alloc_event_id", site, handle_, Event);
    }

    template <HardEvent Event>
    void ReleaseEventID(TEventID id, CallSite site = CallSite::here())
    {
        ascendrun::call("release_event_id", site, handle_, id, Event);
    }

    uint8_t* GetBaseAddr(int8_t position, CallSite site = CallSite::here())
    {
        return ascendrun::call<uint8_t*>("base_address", site, handle_, position);
    }

    template <typename T>
    void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t bytes, CallSite site = CallSite::here())
    {
        ascendrun::call("init_spill", site, handle_, workspace, bytes);
    }

    template <typename T, typename Amount = DataCopyParams>
    void WriteSpmBuffer(const LocalTensor<T>& tensor, const Amount& amount, int32_t offset = 0,
                        CallSite site = CallSite::here())
    {
        ascendrun::call("spill", site, handle_, ascendrun::Text{"write_spm_buffer"}, tensor, amount, offset);
    }

    template <typename T, typename Amount = DataCopyParams>
    void ReadSpmBuffer(const LocalTensor<T>& tensor, const Amount& amount, int32_t offset = 0,
                       CallSite site = CallSite::here())
    {
        ascendrun::call("spill", site, handle_, ascendrun::Text{"read_spm_buffer"}, tensor, amount, offset);
    }

private:
    CallSite site_;
};

template <Hardware Memory = Hardware::UB>
class LocalMemAllocator {
public:
    LocalMemAllocator(CallSite site = CallSite::here())
        : handle_(ascendrun::call<int64_t>("make_allocator", site, Memory)) {}

    uint32_t GetCurAddr(CallSite site = CallSite::here()) const
    {
        return ascendrun::call<uint32_t>("next_address", site, handle_);
    }

    template <TPosition Position, typename T>
    LocalTensor<T> Alloc(uint32_t size, CallSite site = CallSite::here())
    {
        return ascendrun::tensor_from<T>("allocate", site, handle_, Position, size);
    }

    template <typename T>
    LocalTensor<T> Alloc(uint32_t size, CallSite site = CallSite::here())
    {
        return ascendrun::tensor_from<T>("allocate", site, handle_, nullptr, size);
    }

    template <TPosition Position, typename T, uint32_t Size>
    LocalTensor<T> Alloc(CallSite site = CallSite::here()) { return Alloc<Position, T>(Size, site); }

    template <typename T, uint32_t Size>
    LocalTensor<T> Alloc(CallSite site = CallSite::here()) { return Alloc<T>(Size, site); }

private:
    int64_t handle_;
};

template <pipe_t Source, pipe_t Target>
class TQueSync {
public:
    void SetFlag(TEventID id, CallSite site = CallSite::here())
    {
        ascendrun::call("set_between", site, Source, Target, id);
    }
    void WaitFlag(TEventID id, CallSite site = CallSite::here())
    {
        ascendrun::call("wait_between", site, Source, Target, id);
    }
};

template <typename T, TPosition Position>
bool PopStackBuffer(LocalTensor<T>& tensor, CallSite site = CallSite::here())
{
    tensor = ascendrun::tensor_from<T>("stack_buffer", site, Position);
    return true;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr(ascendrun::Site site = ascendrun::Site::here())
{
    return ascendrun::call<AscendC::TPipe*>("pipe_address", site);
}

namespace AscendC {
using ::GetTPipePtr;
}
