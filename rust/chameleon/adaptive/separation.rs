//! How distinct the two sides of each join look, once their border is redrawn.
//!
//! Unlike the score, this doesn't drift with size, so one threshold serves: above 0 is distinct.

use super::borders::Redrawn;
use super::graph::RankGraph;
use super::score::Join;
use super::survey::{Body, Border, Survey};
use crate::Result;
use crate::chameleon::density::Density;
use crate::chameleon::tuning::Tuning;
use crate::runtime::Run;

/// A cluster, with the weight of the heaviest border that it has merged across: its thickness.
#[derive(Clone, Copy)]
struct Side {
    body: Body,
    thickness: f64,
}

/// Gives each judged join its separation.
pub fn judge(
    joins: &mut [Join],
    graph: &RankGraph,
    redrawn: &Redrawn,
    tuning: &Tuning,
    run: &Run,
) -> Result<()> {
    let (bodies, mut clusters) = Survey::new(graph, &redrawn.cells, run)?.into_clusters();
    let mut sides: Vec<Side> = bodies.iter().map(|&body| Side { body, thickness: 0.0 }).collect();
    let volume = bodies.iter().map(|body| body.volume).sum();
    let test = Test { tuning, density: graph.density, volume };
    for Join { sides: parts, judged } in joins {
        let Some(judged) = judged else { continue };
        let [kept, gone] = parts.map(|part| redrawn.cell_of_part[part as usize] as usize);
        let pair @ [a, b] = [sides[kept], sides[gone]];
        let border = clusters[kept].links.get(&gone).copied().unwrap_or_default();
        let is_cut_off = [kept, gone].iter().any(|&side| clusters[side].links.is_empty());
        judged.separation =
            Some(if is_cut_off { f64::INFINITY } else { test.separation(pair, &border) });
        sides[kept].body += b.body;
        sides[kept].thickness = a.thickness.max(b.thickness).max(border.weight);
        clusters.merge(kept, gone, None);
        run.check()?;
    }
    Ok(())
}

struct Test<'a> {
    tuning: &'a Tuning,
    density: &'a Density,
    /// That of the whole graph.
    volume: f64,
}

impl Test<'_> {
    /// A border must be light by two measures, and a valley helps with both.
    fn separation(&self, pair @ [a, b]: [Side; 2], border: &Border) -> f64 {
        let lightness = self.against_one_cluster(pair, border);
        if border.weight == 0.0 {
            return lightness;
        }
        // Newman and Girvan's null model: edges placed at random.
        let expected = self.tuning.resolution * a.body.volume * b.body.volume / self.volume;
        let valley = self.density.dimension.min(self.tuning.most_dimensions)
            * (border.sparsity() - a.body.sparsity().max(b.body.sparsity()));
        let contrast =
            self.tuning.contrast_votes * self.density.to_density * a.body.contrast(&b.body);
        (lightness + contrast).min(libm::log(expected / border.weight))
            + self.tuning.valley_votes * valley
    }

    /// Above 0 if a border is lighter than a cut through one cluster would be.
    fn against_one_cluster(&self, [a, b]: [Side; 2], border: &Border) -> f64 {
        let (tuning, small) = (self.tuning, if a.body.mass <= b.body.mass { a } else { b }.body);
        let vertices = a.body.vertices.min(b.body.vertices) as f64;
        let surface = small.volume * libm::pow(vertices, -self.density.dimension.recip());
        let [first, second] = [a, b].map(|side| side.body.mass / side.body.vertices as f64);
        let chance = tuning.chance * first.min(second);
        let lightness = libm::log(tuning.usual_cut * surface / (border.weight + chance));
        // Every cut across a long thin shape is light for its surface, so it must also be a neck.
        // A cluster of one part has no thickness yet.
        let thickness = a.thickness.min(b.thickness);
        if thickness == 0.0 || self.density.dimension >= tuning.thin_dimensions {
            return lightness;
        }
        let neck = libm::log(tuning.neck_share * thickness / border.weight);
        lightness.min(neck.max(-tuning.most_neck_doubt))
    }
}
