//! Chooses the prefixes that save more time than they cost to precompile.
//!
//! Costs are in bytes of header parsed. GCC 12 parses about 15 MB of C headers a second.

use super::route::{Headers, Route};
use crate::base::{Digest, Map};
use indexmap::IndexMap;
use std::sync::Arc;

/// Fewer sources than this never win back the cost of a header.
pub const FEWEST_USERS: usize = 4;

/// Writing a header out takes longer than parsing it, and it is preprocessed once more to inspect it.
fn cost(weight: usize) -> i64 {
    weight as i64 * 5 / 2 + 600_000
}

/// Loading a header is not free either.
fn saving(weight: usize) -> i64 {
    (weight as i64 * 5 / 6 - 50_000).max(0)
}

/// For each route, the length of the prefix to precompile; 0 for none. `built` gives the lengths
/// that exist already.
pub fn plan(routes: &[Arc<Route>], built: &[usize], headers: &mut Headers) -> Vec<usize> {
    let mut chosen = built.to_vec();
    let mut prefixes: IndexMap<Digest, (usize, Vec<usize>)> = IndexMap::new();
    for (user, route) in routes.iter().enumerate() {
        for length in built[user] + 1..=route.len() {
            prefixes.entry(route.prefix(length)).or_insert((length, Vec::new())).1.push(user);
        }
    }
    // Where all the users of a prefix go on alike, the longer one is as good.
    let goes_on = |length: usize, users: &[usize]| {
        let route = &routes[users[0]];
        length < route.len() && prefixes[&route.prefix(length + 1)].1 == users
    };
    let candidates = prefixes
        .values()
        .filter(|(length, users)| users.len() >= FEWEST_USERS && !goes_on(*length, users));
    let candidates: Vec<_> = candidates
        .map(|(length, users)| (*length, users, headers.weight(&routes[users[0]], *length)))
        .collect();
    if candidates.is_empty() {
        return chosen;
    }
    let mut weights = Map::default();
    let mut saved_by = |route: &Route, length| {
        saving(
            *weights.entry(route.prefix(length)).or_insert_with(|| headers.weight(route, length)),
        )
    };
    let mut saved: Vec<i64> = routes
        .iter()
        .zip(built)
        .map(|(route, &length)| if length == 0 { 0 } else { saved_by(route, length) })
        .collect();
    loop {
        let gain = |users: &[usize], weight| {
            users.iter().map(|&user| (saving(weight) - saved[user]).max(0)).sum::<i64>()
                - cost(weight)
        };
        let best = candidates
            .iter()
            .map(|candidate| (gain(candidate.1, candidate.2), candidate))
            .max_by_key(|(gain, _)| *gain);
        let Some((1.., &(length, users, weight))) = best else { return chosen };
        for &user in users {
            if saving(weight) > saved[user] {
                (chosen[user], saved[user]) = (length, saving(weight));
            }
        }
    }
}
