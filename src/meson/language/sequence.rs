//! Positions in strings, arrays and ranges. A negative one counts from the end.

use super::size;
use crate::base::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    start: i64,
    step: i64,
    length: usize,
}

impl Range {
    pub(super) fn new(start: i64, stop: i64, step: i64) -> Result<Self> {
        if start < 0 || stop < start || step < 1 {
            return Err(Error::invalid(
                "`range` needs 0 <= start <= stop, and a step of 1 or more",
            ));
        }
        let length = stop.abs_diff(start).div_ceil(step.unsigned_abs());
        let length = usize::try_from(length).unwrap_or(usize::MAX);
        size::check_items(length).map(|()| Self { start, step, length })
    }

    pub(super) fn get(self, index: i64) -> Result<i64> {
        Ok(self.start + self.step * position(index, self.length)? as i64)
    }

    pub(super) fn numbers(self) -> impl Iterator<Item = i64> {
        (0..self.length as i64).map(move |index| self.start + self.step * index)
    }
}

fn from_start(index: i64, length: usize) -> i64 {
    if index < 0 { index + length as i64 } else { index }
}

pub fn position(index: i64, length: usize) -> Result<usize> {
    usize::try_from(from_start(index, length)).ok().filter(|found| *found < length).ok_or_else(
        || Error::invalid(format!("index {index} is out of bounds for a length of {length}")),
    )
}

/// The positions from `start` to just before `stop`, cut to what exists. `step` is not 0.
pub fn slice(
    length: usize,
    start: Option<i64>,
    stop: Option<i64>,
    step: i64,
) -> impl Iterator<Item = usize> {
    let end = length as i64;
    let (first, last) = if step > 0 { (0, end) } else { (end - 1, -1) };
    let cut = |index| from_start(index, length).clamp(first.min(last), first.max(last));
    let (start, stop) = (start.map_or(first, cut), stop.map_or(last, cut));
    std::iter::successors(Some(start), move |index| index.checked_add(step))
        .take_while(move |index| if step > 0 { *index < stop } else { *index > stop })
        .map(|index| index as usize)
}
