use super::*;

#[inline(never)]
pub fn add() {
    let second = || work!(80_000_001u64);
    second();
    SINK.store(2, Relaxed);
}
