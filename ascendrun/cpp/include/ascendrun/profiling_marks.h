// The other spellings of the marks for the vendor's profilers.
#pragma once
#include <cstdio>

// These are for the vendor's own simulator, and off unless it is used.
#define TRACE_START(...)
#define TRACE_STOP(...)

#ifdef ASCENDC_TIME_STAMP_ON
#define PrintTimeStamp PrintTimeStampOn

namespace AscendC {

inline void PrintTimeStampOn(uint32_t id)
{
    std::printf("descId is %u, rsv is 0, timeStamp is %lld, pcPtr is 0, entry is 0.\n", id, (long long)GetSystemCycle());
}

}  // namespace AscendC
#endif

namespace __asc_aicore {

inline void asc_prof_start() { AscendC::MetricsProfStart(); }
inline void asc_prof_stop() { AscendC::MetricsProfStop(); }
inline void asc_time_stamp(uint32_t id) { AscendC::PrintTimeStamp(id); }
template <pipe_t Pipe = PIPE_S> void asc_mark_stamp(uint16_t index) { AscendC::MarkStamp<Pipe>(index); }
template <pipe_t Pipe = PIPE_S, uint16_t Index> void asc_mark_stamp() { AscendC::MarkStamp<Pipe>(Index); }

}  // namespace __asc_aicore

using namespace __asc_aicore;
