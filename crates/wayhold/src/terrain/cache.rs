use std::hash::Hash;

use lru::LruCache;

/// Keeps the values that were used last, up to a number of bytes. The newest stays whatever its size.
pub struct BoundedCache<K, V> {
    entries: LruCache<K, (V, usize)>,
    bytes: usize,
    max_bytes: usize,
}

/// About what an entry takes beside its value.
const ENTRY_BYTES: usize = 128;

impl<K: Hash + Eq, V> BoundedCache<K, V> {
    /// An empty one.
    pub fn new(max_bytes: usize) -> Self {
        Self { entries: LruCache::unbounded(), bytes: 0, max_bytes }
    }

    /// The value, which now counts as used.
    pub fn get(&mut self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|(value, _)| value)
    }

    /// Puts a value in place of any under that key, and drops the oldest ones until all fit.
    pub fn insert(&mut self, key: K, value: V, bytes: usize) {
        self.bytes += ENTRY_BYTES + bytes;
        if let Some((_, replaced)) = self.entries.put(key, (value, ENTRY_BYTES + bytes)) {
            self.bytes -= replaced;
        }
        while self.bytes > self.max_bytes && self.entries.len() > 1 {
            let (_, (_, dropped)) = self.entries.pop_lru().expect("it is not empty");
            self.bytes -= dropped;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_used_longest_ago_makes_room() {
        let mut cache = BoundedCache::new(3 * (ENTRY_BYTES + 100));
        for key in [1, 2, 2, 3] {
            cache.insert(key, (), 100);
        }
        cache.get(&1);
        cache.insert(4, (), 100);
        assert_eq!([1, 2, 3, 4].map(|key| cache.get(&key).is_some()), [true, false, true, true]);

        cache.insert(5, (), 10_000);
        assert_eq!([1, 4, 5].map(|key| cache.get(&key).is_some()), [false, false, true]);
    }
}
