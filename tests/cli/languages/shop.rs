use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static SINK: AtomicU64 = AtomicU64::new(0);

macro_rules! work {
    ($steps:expr) => {
        for i in 0..$steps {
            unsafe { std::ptr::read_volatile(&i) };
        }
    };
}

mod cart {
    use super::*;

    pub struct Cart<T>(pub Vec<T>);

    pub trait Priced {
        fn price(&self);
    }

    impl<T> Priced for Cart<T> {
        #[inline(never)]
        fn price(&self) {
            work!(80_000_000u64 + self.0.len() as u64);
        }
    }

    #[inline(never)]
    pub fn total() {
        let first = || work!(80_000_000u64);
        first();
        SINK.store(1, Relaxed);
    }
}

mod tax;

fn main() {
    use cart::Priced;
    cart::total();
    tax::add();
    cart::Cart(std::env::args().collect::<Vec<String>>()).price();
}
