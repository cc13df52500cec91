//! Whom each vertex introduces to each other in a round: those it lists, and those that list it.

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::join::{Circle, MAX_CIRCLE};
use super::lists::Lists;
use crate::Result;
use crate::runtime::{Run, memory};

/// The most new members of a circle, and the most old ones. With its length, a side fills two cache lines.
const SIDE: usize = MAX_CIRCLE / 2 - 1;

/// For each vertex, its old members and its new ones.
pub struct Circles(Vec<[Side; 2]>);

#[derive(Clone, Copy, Zeroable)]
#[repr(align(64))]
struct Side {
    members: [u32; SIDE],
    len: u32,
}

impl Side {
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

    /// Draws every circle anew. Entries that find room in their own vertex's are new no longer.
    pub fn draw(&mut self, lists: &mut Lists, run: &Run) -> Result<()> {
        let (n, len) = (self.0.len(), lists.len);
        let entries = lists.entries_mut();
        let bounds: Vec<f32> = entries.par_chunks(len).map(|list| list[len - 1].key()).collect();
        // Each thread reads every list in order and keeps what is for its own circles, so a full
        // circle has the same members for any number of threads.
        let share = n.div_ceil(rayon::current_num_threads());
        self.0.par_chunks_mut(share).enumerate().try_for_each(|(thread, circles)| {
            let first = thread * share;
            let all_lists = entries.chunks(len);
            for (circle, list) in circles.iter_mut().zip(all_lists.clone().skip(first)) {
                circle.iter_mut().for_each(|side| side.len = 0);
                for entry in list.iter().filter(|entry| !entry.is_empty()) {
                    circle[usize::from(entry.is_new())].add(entry.vertex());
                }
            }
            for (vertex, list) in (0..).zip(all_lists) {
                for entry in list {
                    let listed = entry.vertex() as usize;
                    // Within its bound, the listed vertex has this one in its circle already.
                    if let Some(circle) = circles.get_mut(listed.wrapping_sub(first))
                        && entry.key() > bounds[listed]
                    {
                        circle[usize::from(entry.is_new())].add(vertex);
                    }
                }
                run.check()?;
            }
            Ok(())
        })?;
        entries.par_chunks_mut(len).for_each(|list| {
            list.iter_mut()
                .filter(|entry| entry.is_new())
                .take(SIDE)
                .for_each(|entry| entry.retire());
        });
        Ok(())
    }

    pub fn of(&self, vertex: usize) -> Circle<'_> {
        let [old, new] = &self.0[vertex];
        Circle { new: new.members(), old: old.members() }
    }
}
