//! Seeded random numbers.

use rand::{SeedableRng, rngs::ChaCha8Rng};

/// One of a seed's independent random streams.
pub(crate) fn random_stream(seed: u64, stream: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(stream);
    random
}
