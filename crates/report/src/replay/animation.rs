//! An episode as an animated GIF: the plume, the belief and the paths at each move.

use std::borrow::Cow;

use anyhow::{Context, Result};
use ndarray::{Array2, Axis as Dimension, concatenate, s};
use plumetrace_base::{
    ensure_usage,
    monitor::Monitor,
    settings,
    settings::names::{FPS, MAX_MOVES, MOVIE, WIDTH},
};
use plumetrace_io::formats::pictures::STAMP;
use plumetrace_plume::movie::Frames;
use plumetrace_search::episodes::Trace;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{
    plot::{
        Axis, Colour, Figure, Grid, INK, Layer, Marker, NO_DATA, PALETTE, Panel, Ramp, Series,
        Vector, WHITE, Width, mixed,
    },
    results::movie_films,
    space::{Episode, Film, Plane, Scene},
    style::Style,
    theme::searcher_colour,
};

/// The palette's entry for a pixel that the frame before already shows.
const UNCHANGED: u8 = 255;
const LAST_FRAME_CENTISECONDS: u16 = 200;
/// Frames are drawn this many at a time, so that memory does not grow with the episode.
const BATCH: usize = 16;
/// With the default font, text is then a fortieth of a panel's width.
const PANEL_MM: f64 = 120.0;

settings! {
    #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct AnimationSettings {
        /// The number of a traced episode [default: the first one]
        pub episode: Option<usize> => value("N"),
        /// Moves a second
        pub fps: f64 = 8.0 => value("F"),
        /// The picture's width in pixels
        pub width: usize = 900 => value("PIXELS"),
        /// End after this many moves
        pub max_moves: usize = 500 => value("N"),
    }
}

/// One quantity in each plane, under its own colour bar.
struct Row {
    label: &'static str,
    ramp: Ramp,
    films: Vec<Film>,
}

struct Animation<'a> {
    scene: Scene,
    episode: Episode<'a>,
    rows: Vec<Row>,
    seconds_per_move: Option<f64>,
    width: usize,
}

pub struct Animated {
    pub gif: Vec<u8>,
    pub episode: usize,
    pub frames: usize,
}

/// With the `movie` that was searched, the concentration is shown as well.
pub fn animation(
    traces: &[Trace],
    movie: Option<&dyn Frames>,
    settings: &AnimationSettings,
    monitor: &Monitor,
) -> Result<Animated> {
    ensure_usage!((0.1..=50.0).contains(&settings.fps), "{FPS} must be from 0.1 to 50");
    ensure_usage!((200..=4000).contains(&settings.width), "{WIDTH} must be from 200 to 4000");
    let episode = Episode::chosen(traces, settings.episode)?;
    let frames = episode.moves().min(settings.max_moves) + 1;
    if frames <= episode.moves() {
        monitor.warn(format!(
            "the episode has {} moves, and {MAX_MOVES} ends it early",
            episode.moves()
        ));
    }
    let mut rows = Vec::new();
    if let Some(movie) = movie {
        ensure_usage!(
            !episode.frames().is_empty(),
            "{MOVIE} was given, but this search was in a model"
        );
        ensure_usage!(
            movie.shape().axes() == episode.arena().axes()
                && episode.trace.movie_source < movie.sources()
                && episode.frames().iter().all(|&frame| frame < movie.frames()),
            "{} is not the movie that was searched: it lacks the episode's axes, source or frames",
            movie.name()
        );
        let films = movie_films(movie, episode, frames, monitor)?;
        rows.push(Row { label: "Concentration", ramp: Ramp::Warm, films });
    }
    let films = episode.beliefs(frames)?;
    if !films.is_empty() || rows.is_empty() {
        rows.push(Row { label: "Belief over its peak", ramp: Ramp::Cool, films });
    }
    if (1..episode.moves()).contains(&episode.stored_beliefs()) {
        monitor.warn(format!(
            "only {} of the episode's {} beliefs were stored, so each stays until the next",
            episode.stored_beliefs(),
            episode.moves()
        ));
    }
    let units = movie.map(Frames::units).unwrap_or_default();
    let scene = Scene { cell_cm: units.cell_cm, ..episode.scene() };
    let seconds_per_move = units.frame_seconds.zip(episode.frames_per_move()).map(|(a, b)| a * b);
    let animation = Animation { scene, episode, rows, seconds_per_move, width: settings.width };
    let gif = animation.encode(frames, (100.0 / settings.fps).round() as u16, monitor)?;
    Ok(Animated { gif, episode: episode.number, frames })
}

impl Animation<'_> {
    fn encode(&self, frames: usize, delay: u16, monitor: &Monitor) -> Result<Vec<u8>> {
        let (palette, progress) = (palette(), monitor.task("Drawing", frames as u64));
        let (rows, columns) = self.picture(0, &palette)?.dim();
        let [width, height] = [columns, rows].map(u16::try_from);
        let (width, height) = (width?, height.context("the picture is too tall for a GIF")?);
        let colours: Vec<u8> =
            palette.iter().flat_map(|colour| [colour.0, colour.1, colour.2]).collect();
        let mut encoder = gif::Encoder::new(Vec::new(), width, height, &colours)?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        encoder.write_raw_extension(gif::Extension::Comment.into(), &[STAMP.as_bytes()])?;
        let mut shown = Array2::from_elem((rows, columns), UNCHANGED);
        for first in (0..frames).step_by(BATCH) {
            let steps = first..frames.min(first + BATCH);
            let pictures = steps.clone().into_par_iter().map(|step| self.picture(step, &palette));
            for (step, picture) in steps.zip(pictures.collect::<Result<Vec<_>>>()?) {
                let changes = picture
                    .iter()
                    .zip(&shown)
                    .map(|(&new, &old)| if new == old { UNCHANGED } else { new });
                encoder.write_frame(&gif::Frame {
                    width,
                    height,
                    delay: if step + 1 == frames {
                        delay.max(LAST_FRAME_CENTISECONDS)
                    } else {
                        delay
                    },
                    transparent: Some(UNCHANGED),
                    buffer: Cow::Owned(changes.collect()),
                    ..gif::Frame::default()
                })?;
                shown = picture;
                progress.advance(1)?;
            }
        }
        Ok(encoder.into_inner()?)
    }

    /// Indices into `palette`. Long panels are stacked, and squarish ones stand side by side.
    fn picture(&self, step: usize, palette: &[Colour]) -> Result<Array2<u8>> {
        let [along, across, _] = self.episode.arena().sides();
        let abreast = self.scene.axes == 2 && 2 * along < 3 * across;
        let width = self.width / if abreast { self.rows.len() } else { 1 };
        let millimetres = if abreast {
            0.75 * PANEL_MM
        } else {
            PANEL_MM * (self.scene.planes().len() as f64).sqrt()
        };
        let style = Style { double_column_mm: millimetres, ..Style::default() };
        let mut nearest = FxHashMap::default();
        let mut parts = Vec::new();
        for row in &self.rows {
            let pixels = Vector::parse(&self.figure(row, step).svg(&style)?)?
                .pixels(width as f64 * 25.4 / millimetres)?;
            let index =
                |rgba: &[u8; 4]| *nearest.entry(*rgba).or_insert_with(|| nearest_in(palette, rgba));
            let indices = pixels.data().as_chunks().0.iter().map(index).collect();
            parts.push(Array2::from_shape_vec(
                (pixels.height() as usize, pixels.width() as usize),
                indices,
            )?);
        }
        // Colour bars of unlike width leave panels of slightly unlike height.
        let tallest = parts.iter().map(Array2::nrows).max().unwrap_or(0);
        let padded = |part: &Array2<u8>| {
            let mut whole = Array2::zeros((tallest, part.ncols()));
            whole.slice_mut(s![..part.nrows(), ..]).assign(part);
            whole
        };
        let parts: Vec<_> = parts.iter().map(padded).collect();
        Ok(concatenate(
            Dimension(abreast.into()),
            &parts.iter().map(|part| part.view()).collect::<Vec<_>>(),
        )?)
    }

    fn figure(&self, row: &Row, step: usize) -> Figure {
        let seconds =
            self.seconds_per_move.map(|seconds| format!(" ({:.1} s)", seconds * step as f64));
        let found =
            if self.episode.trace.found && step == self.episode.moves() { ": found" } else { "" };
        let title = format!("Move {step}{}{found}", seconds.unwrap_or_default());
        let panel = |&plane: &Plane| {
            let film = row.films.iter().find(|film| film.plane == plane);
            self.panel(plane, if plane[1] == 1 { &title } else { "" }, film, step)
        };
        let axis = row.films.first().map_or(Axis::linear(""), |film| film.axis(row.label));
        let figure = Figure::new("animation", "", self.scene.planes().iter().map(panel));
        figure.arranged(Width::Double, 2).colour_bar(axis, row.ramp).with_fixed_layout()
    }

    fn panel(&self, plane: Plane, title: &str, film: Option<&Film>, step: usize) -> Panel {
        let (scene, episode) = (self.scene, self.episode);
        let map = film.map(|film| match scene.axes {
            1 => history(scene, film, step),
            _ => scene.scaled(film.frame(step)),
        });
        let panel = scene.arena_panel(plane, title, episode).with_all(map.map(Layer::Heat));
        let paths = episode.paths();
        let searchers = paths.iter().enumerate().map(|(index, path)| {
            let place = scene.places(plane, path).get(step).copied();
            Series::line("searcher", searcher_colour(index), place)
                .scattered(Marker::Circle)
                .marker_radius(2.8)
        });
        scene.with_paths(panel, plane, episode, step, searcher_colour(0)).with_all(searchers)
    }
}

/// A line's frames so far, from the bottom up.
fn history(scene: Scene, film: &Film, step: usize) -> Grid<f64> {
    let frames: Vec<Grid<f64>> = (0..=step).map(|step| scene.scaled(film.frame(step))).collect();
    let Grid { ref values, origin, cell, .. } = frames[0];
    let values =
        Array2::from_shape_fn((values.nrows(), step + 1), |(x, step)| frames[step].values[(x, 0)]);
    Grid { values, origin: [origin[0], 0.0], cell, stretch: 1.0 / cell }
}

/// One for all frames, so that nothing flickers. White comes first.
fn palette() -> Vec<Colour> {
    let shades = |ramp: Ramp| (0..64).map(move |shade| ramp.at(f64::from(shade) / 63.0));
    let greys = (0..32).map(|shade| mixed(INK, WHITE, f64::from(shade) / 32.0));
    let searchers = PALETTE
        .into_iter()
        .flat_map(|colour| [0.0, 0.25, 0.5, 0.75].map(|share| mixed(colour, WHITE, share)));
    let colours = [WHITE, NO_DATA].into_iter().chain(greys).chain(searchers);
    colours.chain(shades(Ramp::Warm)).chain(shades(Ramp::Cool)).collect()
}

fn nearest_in(palette: &[Colour], &[red, green, blue, alpha]: &[u8; 4]) -> u8 {
    // The page's last row may be only partly covered. Its colours are premultiplied.
    let pixel = [red, green, blue].map(|channel| channel.saturating_add(255 - alpha));
    let distance = |colour: &Colour| -> u32 {
        [colour.0, colour.1, colour.2]
            .into_iter()
            .zip(pixel)
            .map(|(a, b)| u32::from(a.abs_diff(b)).pow(2))
            .sum()
    };
    (0..palette.len()).min_by_key(|&index| distance(&palette[index])).unwrap_or(0) as u8
}
