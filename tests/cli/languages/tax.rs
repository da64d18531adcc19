use super::*;

#[inline(never)]
pub fn add() {
    let second = || {
        for i in 0..80_000_001u64 {
            unsafe { std::ptr::read_volatile(&i) };
        }
    };
    second();
    SINK.store(2, Relaxed);
}
