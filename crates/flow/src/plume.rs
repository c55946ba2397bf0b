//! One source's tracers in one wind.
//!
//! A uniform wind is a Galilean shift: the flow has no mean, the source moves upwind through it,
//! and the tracers' positions are kept relative to the source, with x along the wind.

use std::f64::consts::PI;

use plumetrace_base::{
    geometry::Cell,
    random::{Stream, stream},
};
use plumetrace_plume::movie::Window;
use rand::RngExt;
use rand_distr::UnitBall;

use super::{
    diffusion::{NORMALS, Schmidt},
    heading::Heading,
    settings::SimulateSettings,
    spectral::Flow,
    tracers::{Sampler, Steps, Tracer},
};

pub struct Plume {
    pub tracers: Vec<Tracer>,
    /// As a multiple of the r.m.s. velocity.
    wind: f64,
    /// Tracers emitted in unit time.
    rate: f64,
    source: u8,
    sources: u8,
    /// Where the source starts.
    home: [f64; 3],
    periods: [f64; 3],
    heading: Heading,
    followed: [[f64; 2]; 3],
    stencil_width: usize,
    schmidt: Schmidt,
    radius: f32,
    /// Of its own random numbers.
    seed: u64,
}

/// The step that the flow has just taken, in time since the sources opened.
#[derive(Clone, Copy)]
pub struct StepInterval {
    pub start: f64,
    pub end: f64,
    pub steps: Steps,
    pub u_rms: f64,
}

impl Plume {
    /// Every source's plume in the first wind, then in the second, and so on.
    pub fn all(settings: &SimulateSettings) -> Vec<Self> {
        const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
        let ([length, width, height], sources) = (settings.box_grid().lengths(), settings.sources);
        let plume = |(wind, rate), source| {
            // A golden lattice keeps the sources, and their paths along x, far apart.
            let share = f64::from(source) / f64::from(sources);
            let turn = (f64::from(source) * GOLDEN_RATIO).fract();
            Self {
                tracers: Vec::new(),
                wind,
                rate,
                source,
                sources,
                home: [share * length, share * width, turn * height],
                periods: [length, width, height],
                heading: Heading::toward(settings.wind_direction),
                followed: settings.followed_region(wind),
                stencil_width: settings.interpolation,
                schmidt: settings.schmidt(),
                radius: settings.source_radius as f32,
                seed: stream(settings.seed, &format!("plume in wind {wind}"), source.into())
                    .random(),
            }
        };
        let winds = settings.winds_and_rates();
        winds.flat_map(|wind| (0..sources).map(move |source| plume(wind, source))).collect()
    }

    /// The flow as its tracers see it, this long after the sources opened.
    fn sampler<'a>(&self, flow: &'a Flow, speed: f64, time: f64) -> Sampler<'a> {
        let (heading, travel) = (self.heading, speed * time);
        let origin = [0, 1, 2].map(|axis| {
            (self.home[axis] - travel * heading.downwind()[axis]).rem_euclid(self.periods[axis])
                as f32
        });
        Sampler { field: flow.field(), width: self.stencil_width, origin, heading }
    }

    pub fn advance(&mut self, flow: &Flow, interval: StepInterval) {
        let speed = self.wind * interval.u_rms;
        let sampler = self.sampler(flow, speed, interval.end);
        // Each step has its own stream, so a checkpoint need not keep one.
        let random = &mut stream(self.seed, "step", interval.end.to_bits());
        let spread = self.schmidt.spread(interval.steps.dt());
        let walk = (spread > 0.0).then_some((spread, &mut *random));
        sampler.advance(&mut self.tracers, interval.steps, speed, walk);
        self.emit(sampler, interval, speed, random);
    }

    /// Each tracer starts where the source was at its own moment of birth. Starting a step's
    /// tracers together would break the plume into beads.
    fn emit(&mut self, sampler: Sampler, interval: StepInterval, speed: f64, random: &mut Stream) {
        let births = (self.rate * interval.start) as i64..(self.rate * interval.end) as i64;
        let age = |birth: i64| interval.end - (birth + 1) as f64 / self.rate;
        let id = |birth| birth * i64::from(self.sources) + i64::from(self.source);
        let at_source = |birth| {
            let mut place = [(speed * age(birth)) as f32, 0.0, 0.0];
            if self.radius > 0.0 {
                let within: [f32; 3] = random.sample(UnitBall);
                (0..3).for_each(|axis| place[axis] += self.radius * within[axis]);
            }
            if self.schmidt != Schmidt::NO_DIFFUSION {
                NORMALS.displace(&mut place, self.schmidt.spread(age(birth)), random);
            }
            Tracer::new(id(birth), place)
        };
        let mut newborn: Vec<Tracer> = births.clone().map(at_source).collect();
        sampler.release(&mut newborn);
        for (tracer, birth) in newborn.iter_mut().zip(births) {
            tracer.coast(age(birth) as f32);
        }
        self.tracers.append(&mut newborn);
    }

    pub fn retire_distant(&mut self) {
        self.tracers.retain(|tracer| {
            let mut axes = tracer.position.iter().zip(self.followed);
            axes.all(|(&position, [low, high])| (low..high).contains(&f64::from(position)))
        });
    }

    /// The fluid's velocity relative to the source, at the centres of the same cells as
    /// [`concentration`](Self::concentration) has, and along the axes of each turned window.
    pub(super) fn local_wind(
        &self,
        flow: &Flow,
        (u_rms, time): (f64, f64),
        window: &Window,
        angles: u8,
    ) -> Vec<[f32; 3]> {
        let (speed, mut all) = (self.wind * u_rms, Vec::new());
        for angle in 0..angles {
            let (sin, cos) = (PI as f32 * f32::from(angle) / f32::from(angles)).sin_cos();
            let centre = |cell: Cell| {
                let [x, y, z] = (cell - window.source_cell)
                    .components()
                    .map(|cells| (cells as f64 * window.cell) as f32);
                Tracer::new(0, [x, y * cos - z * sin, z * cos + y * sin])
            };
            let mut centres: Vec<Tracer> = window.shape.cells().map(centre).collect();
            self.sampler(flow, speed, time).release(&mut centres);
            all.extend(centres.iter().map(|&Tracer { velocities: [[u, v, w], ..], .. }| {
                [u + speed as f32, v * cos + w * sin, w * cos - v * sin]
            }));
        }
        all
    }

    /// The number of tracers as `[angle, cell]`, in windows turned evenly about the wind's axis.
    /// Half a turn is enough, since a window has both sides of the axis.
    pub fn concentration(&self, window: &Window, angles: u8) -> Vec<u32> {
        let mut counts = vec![0; usize::from(angles) * window.cells()];
        let [_, _, [bottom, top]] = window.bounds();
        for (angle, counts) in counts.chunks_mut(window.cells()).enumerate() {
            let (sin, cos) = (PI * angle as f64 / f64::from(angles)).sin_cos();
            let turned = self.tracers.iter().map(|tracer| {
                let [x, y, z] = tracer.position.map(f64::from);
                [x, y * cos + z * sin, z * cos - y * sin]
            });
            let near = turned.filter(|place| (bottom..=top).contains(&place[2]));
            near.filter_map(|place| window.index_of(place)).for_each(|cell| counts[cell] += 1);
        }
        counts
    }
}
