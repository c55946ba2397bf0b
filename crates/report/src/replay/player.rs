//! The index's replay of one episode under each policy. `player.js` draws it.

use anyhow::Result;
use ndarray::{Axis, concatenate};
use plumetrace_base::geometry::Offset;
use serde::Serialize;

use crate::{
    markup,
    number::significant,
    plot::{Ramp, Shader, css, image_address},
    results::{Case, MAX_REPLAY_STEPS, Run, TypicalEpisode},
    space::{Episode, Film, Plane, Scene},
    theme::{HIT, searcher_colour},
};

/// Places are in cells from the source.
#[derive(Serialize)]
pub struct Player {
    #[serde(skip)]
    caption: String,
    axes: usize,
    /// The length of a cell in `unit`.
    cell: f64,
    unit: &'static str,
    /// The first and last cell of the arena along each axis. Every panel shows just that.
    arena: [[isize; 2]; 3],
    plume: Vec<Strip>,
    searches: Vec<Replayed>,
}

#[derive(Serialize)]
struct Replayed {
    #[serde(skip)]
    name: String,
    /// All the moves of the episode, of which the paths may hold only the first.
    moves: usize,
    found: bool,
    seconds_per_move: Option<f64>,
    /// For each searcher.
    paths: Vec<Vec<[isize; 3]>>,
    observations: Vec<Vec<usize>>,
    colours: Vec<String>,
    beliefs: Vec<Strip>,
}

/// A film's frames in one image, from the bottom up.
#[derive(Serialize)]
struct Strip {
    /// As HTML.
    #[serde(skip)]
    legend: String,
    plane: Plane,
    corners: [[f64; 2]; 2],
    frames: usize,
    image: String,
}

impl Strip {
    fn all(scene: Scene, title: &str, ramp: Ramp, films: &[Film]) -> Result<Vec<Self>> {
        films
            .iter()
            .map(|film| Self::new(&scene.titled(title, film.plane, "along $@$"), ramp, film))
            .collect()
    }

    fn new(title: &str, ramp: Ramp, film: &Film) -> Result<Self> {
        let shader = if film.linear { Shader::linear } else { Shader::logarithmic };
        let shader = shader(ramp, film.range, Film::SHADES);
        let frames: Vec<_> = (0..film.len())
            .map(|step| film.frame(step).values.mapv(|v| shader.colour(v)))
            .collect();
        let strip =
            concatenate(Axis(1), &frames.iter().map(|frame| frame.view()).collect::<Vec<_>>())?;
        let [low, high] = film.range.map(|end| markup::html(&significant(end, 2)));
        let (bar, scale) =
            (image_address(shader.column().t(), 1)?, if film.linear { "" } else { " (log)" });
        Ok(Self {
            legend: format!(
                "<b>{}</b><span>{low}<img src=\"{bar}\" alt=\"to\">{high}{scale}</span>",
                markup::html(title)
            ),
            plane: film.plane,
            corners: film.frame(0).corners(),
            frames: film.len(),
            image: image_address(strip.view(), 1)?,
        })
    }
}

impl Replayed {
    fn new(scene: Scene, run: &Run, episode: Episode) -> Result<Self> {
        let steps = MAX_REPLAY_STEPS.min(episode.stored_beliefs() + 1);
        let places =
            |path: Vec<Offset>| path.into_iter().take(steps).map(Offset::components).collect();
        let paths: Vec<_> = episode.paths().into_iter().map(places).collect();
        let mut observations = episode.observations();
        observations.iter_mut().for_each(|levels| levels.truncate(steps));
        let beliefs = episode.beliefs(steps)?;
        Ok(Self {
            name: run.marked_name(),
            moves: episode.moves(),
            found: episode.trace.found,
            seconds_per_move: run.clock.seconds_per_move,
            colours: (0..paths.len()).map(|index| css(searcher_colour(index))).collect(),
            paths,
            observations,
            beliefs: Strip::all(scene, "Belief over its peak", Ramp::Cool, &beliefs)?,
        })
    }
}

impl Player {
    /// It needs a policy whose beliefs were stored.
    pub fn of(case: &Case, typical: &TypicalEpisode) -> Result<Option<Self>> {
        let scene = case.scene();
        let searches =
            typical.episodes.iter().map(|&(run, episode)| Replayed::new(scene, run, episode));
        let mut searches: Vec<Replayed> = searches.collect::<Result<_>>()?;
        searches.retain(|search| !search.beliefs.is_empty());
        let Some(&(run, episode)) = typical.episodes.first().filter(|_| !searches.is_empty())
        else {
            return Ok(None);
        };
        let filmed = case
            .excerpt
            .replay
            .as_ref()
            .filter(|(number, films)| *number == typical.number && !films.is_empty());
        let plume = match filmed {
            Some((_, films)) => Strip::all(scene, "Concentration", Ramp::Warm, films)?,
            None => Strip::all(
                scene,
                HIT,
                Ramp::Warm,
                &Film::of_plume(case.hit().into_iter().map(Ok), false)?,
            )?,
        };
        let (sides, source) = (episode.arena().sides(), episode.origin().indices());
        Ok(Some(Self {
            caption: format!(
                "The same episode, move by move{}. Every panel shows the arena, in {} from the source, \
                 which the searcher does not see.{}",
                case.setting_in_brackets(&[run]),
                scene.unit(),
                if scene.windy { " The wind blows to the right." } else { "" }
            ),
            axes: scene.axes,
            cell: scene.length(1.0),
            unit: scene.unit(),
            arena: [0, 1, 2]
                .map(|axis| [0, sides[axis] - 1].map(|end| end as isize - source[axis] as isize)),
            plume,
            searches,
        }))
    }

    pub fn html(&self) -> String {
        let panel = |strip: &Strip| {
            format!("<div><div class=\"legend\">{}</div><canvas></canvas></div>\n", strip.legend)
        };
        let option = |search: &Replayed| {
            format!("<option>{}</option>", markup::escape(&markup::plain(&search.name)))
        };
        format!(
            "<figure id=\"replay\">\n<div class=\"films\">\n{}</div>\n\
             <div class=\"key\"><span>☆ source</span><span>□ start</span><span>━ path</span>\
             <span>• hit</span><span><span style=\"color:{}\">⬤</span> searcher</span>\
             <span><span style=\"color:#e4e4e4\">■</span> no data</span></div>\n\
             <form class=\"controls\" autocomplete=\"off\">\n<select aria-label=\"Policy\">{}</select>\n\
             <button type=\"button\">Play</button>\n\
             <input type=\"range\" min=\"0\" max=\"{}\" value=\"0\" aria-label=\"Time\">\n\
             <output></output>\n</form>\n<figcaption><b>Replay.</b> {}</figcaption>\n\
             <script>\nconst episode = {};\n{}</script>\n</figure>\n",
            self.plume.iter().chain(&self.searches[0].beliefs).map(panel).collect::<String>(),
            css(searcher_colour(0)),
            self.searches.iter().map(option).collect::<String>(),
            self.searches[0].paths[0].len() - 1,
            markup::html(&self.caption),
            // It holds none of the user's text, so nothing in it can close the script.
            serde_json::json!(self),
            include_str!("player.js")
        )
    }
}
