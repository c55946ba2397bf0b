//! Exploring and learning graphs whose states look alike.
//!
//! `world` holds the hidden graph, `agents` choose actions from a `walk` of symbols, and `harness`
//! stands between them. `mapping` finds the graph behind a walk, an agent's or a user's, and
//! `model` scores and decodes walks with it. `em` is the learner of the eFeX paper.

mod agents;
mod drawing_data;
mod em;
mod fit;
mod graph;
mod harness;
mod layout;
mod mapping;
mod model;
mod names;
mod recording;
mod settings;
mod walk;
mod world;

pub use agents::AgentKind;
pub use drawing_data::DrawingData;
pub use em::plain_em;
pub use fit::Fit;
pub use graph::Graph;
pub use harness::{Experiment, RoomFacts, Run};
pub use layout::layout;
pub use model::{CloneModel, MAX_CLONES, PAPER_PSEUDOCOUNT};
pub use names::Names;
pub use recording::{WalkColumns, WalkLayout, WalkReader};
pub use settings::ExploreSettings;
pub use walk::{Action, Link, Sizes, Step, Symbol, links};
pub use world::{Family, MapText, Room, RoomSettings};
