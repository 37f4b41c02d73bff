"""C = A x B in half, with B stored transposed, scheduled as `matmul_basic_api_high_performance` was measured."""

from collections.abc import Callable

from ascendrun import lang as asc

Event, At = asc.HardEvent, asc.TPosition

BASE_M, BASE_N, BASE_K = 128, 256, 64
BANDS = 4  # of rows, that the cores work on at a time
_FRACTAL = 16
_L1_BUFFER = 128 << 10
_L0_BUFFER = 32 << 10
_KEEP, _HAND_OVER = 2, 3  # unit flags


@asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
def matmul(
    a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, mnk: tuple[int, int, int], piece: tuple[int, int]
) -> None:
    """Each core takes a piece of C. Where `BANDS` pieces do not cover the rows, it takes one in each pass."""
    (m, n, k), (height, width) = mnk, piece
    column_band, row_band = divmod(asc.get_block_idx(), BANDS)
    cube = _Cube(_Operand(a, At.A1, BASE_M, k, 0), _Operand(b, At.B1, BASE_N, k, 2), c, n, k)
    _for_spare_buffers(asc.set_flag)
    for top in range(row_band * height, m, BANDS * height):
        for column in range(column_band * width, min((column_band + 1) * width, n), BASE_N):
            for row in range(top, top + height, BASE_M):
                cube.compute_tile(row, column)
    _for_spare_buffers(asc.wait_flag)


def _for_spare_buffers(call: Callable[[asc.HardEvent, int], None]) -> None:
    for event, buffers in ((Event.MTE1_MTE2, 4), (Event.M_MTE1, 2)):
        for buffer in range(buffers):
            call(event, buffer)


class _Operand:
    """Two buffers in L1, each with several steps along K of a band of rows."""

    def __init__(self, matrix: asc.GlobalAddress, position: asc.TPosition, rows: int, k: int, first_event: int) -> None:
        self._matrix = asc.GlobalTensor()
        self._matrix.set_global_buffer(matrix)
        self._rows, self._k, self._first_event = rows, k, first_event
        self._steps = _L1_BUFFER // (2 * rows * BASE_K)
        self._layout = asc.Nd2NzParams(1, rows, self._steps * BASE_K, 0, k, rows, 1, 0)
        self._buffers = [
            asc.LocalTensor(asc.half, position, (first_event + side) * _L1_BUFFER, _L1_BUFFER // 2) for side in (0, 1)
        ]

    def begin(self, row: int) -> None:
        self._row, self._fetched = row, 0
        self._fetch()

    def take(self, step: int) -> asc.LocalTensor:
        chunk, within = divmod(step, self._steps)
        if within == 0:
            asc.wait_flag(Event.MTE2_MTE1, self._first_event + chunk % 2)
        return self._buffers[chunk % 2][within * BASE_K * self._rows :]

    def release(self, step: int) -> None:
        if (step + 1) % self._steps == 0:
            asc.set_flag(Event.MTE1_MTE2, self._first_event + step // self._steps % 2)

    def refill(self, step: int) -> None:
        if (step == 0 or (step + 1) % self._steps == 0) and self._fetched * self._steps * BASE_K < self._k:
            self._fetch()

    def _fetch(self) -> None:
        side, start = self._fetched % 2, self._row * self._k + self._fetched * self._steps * BASE_K
        asc.wait_flag(Event.MTE1_MTE2, self._first_event + side)
        asc.data_copy(self._buffers[side], self._matrix[start:], self._layout)
        asc.set_flag(Event.MTE2_MTE1, self._first_event + side)
        self._fetched += 1


class _Cube:
    def __init__(self, a: _Operand, b: _Operand, c: asc.GlobalAddress, n: int, k: int) -> None:
        self._a, self._b, self._n, self._steps = a, b, n, k // BASE_K
        self._c = asc.GlobalTensor()
        self._c.set_global_buffer(c)
        self._left = [asc.LocalTensor(asc.half, At.A2, side * _L0_BUFFER, BASE_M * BASE_K) for side in (0, 1)]
        self._right = [asc.LocalTensor(asc.half, At.B2, side * _L0_BUFFER, BASE_K * BASE_N) for side in (0, 1)]
        self._sums = asc.LocalTensor(asc.float32, At.CO1, 0, BASE_M * BASE_N)
        self._load_a = asc.LoadData3DParamsV2(
            l1_h=1, l1_w=BASE_M, channel_size=BASE_K, k_extension=BASE_K, m_extension=BASE_M
        )
        self._load_b = asc.LoadData2DParams(repeat_times=BASE_N // _FRACTAL, src_stride=1)
        self._store = asc.FixpipeParamsV220(
            BASE_N, BASE_M, BASE_M, n, quant_pre=asc.QuantMode_t.F322F16, unit_flag=_HAND_OVER
        )

    def compute_tile(self, row: int, column: int) -> None:
        self._a.begin(row)
        self._b.begin(column)
        for step in range(self._steps):
            self._multiply(step)
            self._b.refill(step)
            self._a.refill(step)
        asc.fixpipe(self._c[row * self._n + column :], self._sums, self._store)

    def _multiply(self, step: int) -> None:
        side = step % 2
        asc.wait_flag(Event.M_MTE1, side)
        a, b = self._a.take(step), self._b.take(step)
        asc.load_data(self._left[side], a, self._load_a)
        for start in range(0, BASE_K * BASE_N, _FRACTAL * BASE_N):
            asc.load_data(self._right[side][start:], b[start:], self._load_b)
        self._a.release(step)
        self._b.release(step)
        asc.set_flag(Event.MTE1_M, side)
        asc.wait_flag(Event.MTE1_M, side)
        flag = _HAND_OVER if step == self._steps - 1 else _KEEP
        params = asc.MmadParams(BASE_M, BASE_N, BASE_K, flag, cmatrix_init_val=step == 0)
        asc.mmad(self._sums, self._left[side], self._right[side], params)
        asc.set_flag(Event.M_MTE1, side)
