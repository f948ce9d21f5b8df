//! ORC's timestamps: seconds since 2015 began in the writer's zone, and nanoseconds without their trailing zeros.

const NANOS_PER_SECOND: i64 = 1_000_000_000;
const NANOS_PER_MILLI: i64 = 1_000_000;
/// 2015-01-01 00:00:00, in seconds since 1970.
pub const BASE_SECONDS: i64 = 1_420_070_400;

/// The two stored numbers for nanoseconds since 1970, when the writer's zone is UTC.
pub fn split(timestamp: i128) -> (i64, i64) {
    let mut seconds = timestamp.div_euclid(NANOS_PER_SECOND.into()) as i64;
    let mut nanos = timestamp.rem_euclid(NANOS_PER_SECOND.into()) as i64;
    // Java's writer divides milliseconds by 1000, which rounds towards zero, and every reader undoes that.
    if seconds < 0 && nanos >= NANOS_PER_MILLI {
        seconds += 1;
        // In the last second of 1969 that would lose the sign. Like Arrow's writer, we keep it in the nanoseconds.
        if seconds == 0 {
            nanos -= NANOS_PER_SECOND;
        }
    }
    (seconds - BASE_SECONDS, pack_nanos(nanos))
}

fn pack_nanos(mut nanos: i64) -> i64 {
    if nanos == 0 || nanos % 100 != 0 {
        return nanos << 3;
    }
    let mut zeros = 0;
    while nanos % 10 == 0 && zeros < 8 {
        nanos /= 10;
        zeros += 1;
    }
    nanos << 3 | (zeros - 1)
}

/// Nanoseconds since 1970 UTC, from seconds since then and the stored nanoseconds.
pub fn join(seconds: i64, packed_nanos: i64) -> i128 {
    let nanos = match packed_nanos & 7 {
        0 => packed_nanos >> 3,
        zeros => (packed_nanos >> 3).wrapping_mul(10_i64.pow(zeros as u32 + 1)),
    };
    let was_rounded_up = seconds < 0 && nanos >= NANOS_PER_MILLI;
    (i128::from(seconds) - i128::from(was_rounded_up)) * i128::from(NANOS_PER_SECOND) + i128::from(nanos)
}
