//! One text as runs copied from another.
//!
//! A save changes a few numbers in 20 KB. zstd takes far longer to index that much prefix than this takes to walk it.
//! A delta is a series of: bytes to insert, a length to copy, and how far the copy starts from the end of the last.

use super::wire::{Reader, Writer};

/// The shortest run worth a copy, and the size of the blocks by which the base is indexed.
const RUN: usize = 16;

pub(super) fn encode(base: &[u8], text: &[u8], out: &mut Writer) {
    let mut index = None;
    let mut base_at = 0;
    let mut text_at = 0;
    while text_at < text.len() {
        let found = next_line_in_step(base, base_at, text, text_at)
            .or_else(|| index.get_or_insert_with(|| Index::of(base)).find(base, text, text_at));
        let Some((from, start)) = found else {
            out.bytes(&text[text_at..]).number(0).number(0);
            return;
        };
        let before = base[..from].iter().rev().zip(text[text_at..start].iter().rev());
        let before = before.take_while(|(left, right)| left == right).count();
        let from = from - before;
        let start = start - before;
        let length = common_prefix(&base[from..], &text[start..]);
        let jump = from as i64 - base_at as i64;
        out.bytes(&text[text_at..start]).number(length as u64).number(((jump << 1) ^ (jump >> 63)) as u64);
        (base_at, text_at) = (from + length, start + length);
    }
}

/// The text that `delta` describes, unless that is malformed or not `size` bytes long.
pub(super) fn decode(base: &[u8], delta: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut delta = Reader(delta);
    let mut text = Vec::with_capacity(size);
    let mut base_at = 0usize;
    while !delta.0.is_empty() && text.len() <= size {
        text.extend(delta.bytes()?);
        let length = delta.size()?;
        let jump = delta.number()?;
        let from = base_at.checked_add_signed(((jump >> 1) as i64 ^ -((jump & 1) as i64)) as isize)?;
        base_at = from.checked_add(length)?;
        text.extend(base.get(from..base_at)?);
    }
    (text.len() == size).then_some(text)
}

/// The usual case: both texts go on alike, here or after a few changed lines.
fn next_line_in_step(base: &[u8], mut base_at: usize, text: &[u8], mut text_at: usize) -> Option<(usize, usize)> {
    for _ in 0..4 {
        if base.get(base_at..base_at + RUN)? == text.get(text_at..text_at + RUN)? {
            return Some((base_at, text_at));
        }
        // The window keeps a text without line ends from being searched again at every difference.
        let line_end =
            |bytes: &[u8], at: usize| Some(at + 1 + bytes[at + 1..].iter().take(256).position(|&byte| byte == b'\n')?);
        (base_at, text_at) = (line_end(base, base_at)?, line_end(text, text_at)?);
    }
    None
}

fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    let blocks = left.as_chunks::<32>().0.iter().zip(right.as_chunks::<32>().0);
    let same = blocks.take_while(|(left, right)| left == right).count() * 32;
    same + left[same..].iter().zip(&right[same..]).take_while(|(left, right)| left == right).count()
}

/// Where each block of the base first occurs, by its hash.
struct Index(Vec<u32>);

impl Index {
    fn of(base: &[u8]) -> Self {
        let mut index = Self(vec![0; (base.len() / RUN * 2).next_power_of_two()]);
        for (number, block) in base.as_chunks().0.iter().enumerate().rev() {
            let slot = index.slot(block);
            index.0[slot] = (number * RUN) as u32;
        }
        index
    }

    fn slot(&self, block: &[u8; RUN]) -> usize {
        let bits = u128::from_le_bytes(*block);
        let mixed = (bits as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (bits >> 64) as u64;
        (mixed.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 36) as usize & (self.0.len() - 1)
    }

    /// The longest run that starts within two blocks of the first match. Indentation matches almost anywhere, so the
    /// first is seldom the best.
    fn find(&self, base: &[u8], text: &[u8], text_at: usize) -> Option<(usize, usize)> {
        let mut matches = (text_at..text.len()).filter_map(|start| {
            let block = text[start..].first_chunk()?;
            let from = self.0[self.slot(block)] as usize;
            base[from..].starts_with(block).then_some((from, start))
        });
        let first = matches.next()?;
        let near = matches.take_while(|(_, start)| *start < first.1 + 2 * RUN);
        near.chain([first])
            .max_by_key(|&(from, start)| common_prefix(&base[from..], &text[start..text.len().min(start + 512)]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn lines() -> impl Strategy<Value = Vec<u8>> {
        let line = prop_oneof![Just("      \"Quantity\": 1,\n".to_owned()), "[ a-c]{0,40}\n?"];
        prop::collection::vec(line, 0..40).prop_map(|lines| lines.concat().into_bytes())
    }

    proptest! {
        #[test]
        fn a_delta_gives_its_text_back(start in lines(), old in lines(), new in lines(), end in lines()) {
            let base = [&start[..], &old, &end].concat();
            let text = [&start[..], &new, &end].concat();
            let mut delta = Writer(Vec::new());
            encode(&base, &text, &mut delta);
            prop_assert_eq!(decode(&base, &delta.0, text.len()), Some(text));
        }

        #[test]
        fn a_malformed_delta_is_refused_without_a_panic(base in lines(), delta: Vec<u8>, size in 0..999usize) {
            prop_assert!(decode(&base, &delta, size).is_none_or(|text| text.len() == size));
        }
    }
}
