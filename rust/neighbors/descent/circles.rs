//! Whom each vertex introduces to each other in a round: those it lists, and those that list it.

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::join::{Circle, MAX_CIRCLE};
use super::lists::{Entry, Lists};
use crate::Result;
use crate::runtime::tasks::TASK;
use crate::runtime::{Run, memory};

/// The most new members of a circle, and the most old ones. With its length, a side fills two cache lines.
const SIDE: usize = MAX_CIRCLE / 2 - 1;

/// A side takes no more from the vertex's own list, which leaves room for those that list it. A row
/// that nobody lists has no other way into a circle.
const OWN: usize = 16;

/// Those that list a vertex within this many places have the first claim on that room.
const NEAR: usize = 8;

/// For each vertex, its old members and its new ones.
pub struct Circles(Vec<[HalfCircle; 2]>);

#[derive(Clone, Copy, Zeroable)]
#[repr(align(64))]
struct HalfCircle {
    members: [u32; SIDE],
    len: u32,
}

impl HalfCircle {
    /// Does nothing if there is no room.
    #[inline(always)]
    fn add(&mut self, vertex: u32) {
        if let Some(place) = self.members.get_mut(self.len as usize) {
            *place = vertex;
            self.len += 1;
        }
    }

    fn members(&self) -> &[u32] {
        &self.members[..self.len as usize]
    }
}

impl Circles {
    pub fn new(vertices: usize) -> Result<Self> {
        memory::filled(vertices, Zeroable::zeroed()).map(Self)
    }

    /// Draws every circle anew. After that no entry is new.
    pub fn draw(&mut self, lists: &mut Lists, run: &Run) -> Result<()> {
        let len = lists.len;
        self.0.par_iter_mut().zip(lists.entries().par_chunks(len)).for_each(|(circle, list)| {
            circle.iter_mut().for_each(|side| side.len = 0);
            for entry in list.iter().filter(|entry| !entry.is_empty()) {
                let side = &mut circle[usize::from(entry.is_new())];
                if side.members().len() < OWN {
                    side.add(entry.vertex());
                }
            }
        });
        let add = |circle: &mut [HalfCircle; 2], lister, entry: Entry| {
            circle[usize::from(entry.is_new())].add(lister);
        };
        tell_the_listed(lists, &mut self.0, add, run)?;
        lists.entries_mut().par_iter_mut().with_min_len(TASK).for_each(Entry::retire);
        Ok(())
    }

    pub fn of(&self, vertex: usize) -> Circle<'_> {
        let [old, new] = &self.0[vertex];
        Circle { new: new.members(), old: old.members() }
    }
}

/// The lists read both ways.
pub struct Links {
    /// For each vertex, some that list it and that it does not list.
    listers: Vec<HalfCircle>,
    /// The key within which another vertex is sure of a place in each one's circle.
    welcome: Vec<f32>,
}

impl Links {
    pub fn new(lists: &Lists, run: &Run) -> Result<Self> {
        let mut listers = memory::filled(lists.entries().len() / lists.len, HalfCircle::zeroed())?;
        tell_the_listed(lists, &mut listers, |side, lister, _| side.add(lister), run)?;
        let welcome = listers.par_iter().enumerate().map(|(vertex, listers)| {
            let has_room = lists.len.min(OWN) + listers.members().len() <= SIDE;
            if has_room { f32::INFINITY } else { lists.bound(vertex as u32) }
        });
        Ok(Self { welcome: welcome.collect(), listers })
    }

    #[inline(always)]
    pub fn of(&self, lists: &Lists, vertex: u32) -> impl Iterator<Item = u32> {
        lists.of(vertex).chain(self.listers[vertex as usize].members().iter().copied())
    }

    /// Those of a vertex's links that have it in their circles, and so have introduced it.
    #[inline(always)]
    pub fn introducers(&self, lists: &Lists, vertex: u32) -> impl Iterator<Item = u32> {
        let listed = lists.list(vertex).iter().take_while(|entry| !entry.is_empty());
        let welcoming = listed.filter(|entry| entry.key() <= self.welcome[entry.vertex() as usize]);
        let listers = self.listers[vertex as usize].members().iter().copied();
        welcoming.map(|entry| entry.vertex()).chain(listers)
    }
}

/// Calls `tell` with a vertex's inbox for each entry that names it and is not returned.
fn tell_the_listed<T: Send>(
    lists: &Lists,
    inboxes: &mut [T],
    tell: impl Fn(&mut T, u32, Entry) + Sync,
    run: &Run,
) -> Result<()> {
    let n = inboxes.len();
    let bounds: Vec<f32> =
        (0..n as u32).into_par_iter().map(|vertex| lists.bound(vertex)).collect();
    // Each thread reads every list in order and keeps what is for its own inboxes, so a full one
    // has the same members for any number of threads.
    let share = n.div_ceil(rayon::current_num_threads());
    inboxes.par_chunks_mut(share).enumerate().try_for_each(|(thread, inboxes)| {
        for places in [0..NEAR, NEAR..lists.len] {
            for (vertex, list) in (0..).zip(lists.entries().chunks(lists.len)) {
                for &entry in &list[places.clone()] {
                    let listed = entry.vertex() as usize;
                    // Within its bound, the listed vertex lists this one too.
                    if let Some(inbox) = inboxes.get_mut(listed.wrapping_sub(thread * share))
                        && entry.key() > bounds[listed]
                    {
                        tell(inbox, vertex, entry);
                    }
                }
                run.check()?;
            }
        }
        Ok(())
    })
}
