//! The tables of a scene file, as they are written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use crate::model::{Domain, Engine, Growth, Material, Precision, Shape, Solid, Sweeps, Thermostat};
use crate::run::{Arrangement, Output, Packing};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneTable {
    #[serde(default)]
    pub engine: Engine,
    #[serde(default)]
    pub precision: Precision,
    pub dt: Option<f64>,
    pub until: Option<f64>,
    #[serde(default)]
    pub gravity: [f64; 3],
    #[serde(default)]
    pub sleep: bool,
    #[serde(default)]
    pub orientations: bool,
    #[serde(default)]
    pub seed: u64,
    pub domain: Option<Spanned<Domain>>,
    pub sweeps: Option<Spanned<Sweeps>>,
    pub growth: Option<Spanned<Growth>>,
    pub thermostat: Option<Spanned<Thermostat>>,
    pub packing: Option<Spanned<Packing>>,
    pub output: Option<Spanned<Output>>,
    pub material: Option<Spanned<Material>>,
    #[serde(default)]
    pub materials: BTreeMap<Spanned<String>, Spanned<Material>>,
    #[serde(default)]
    pub pair: Vec<Spanned<PairTable>>,
    #[serde(default)]
    pub shapes: BTreeMap<Spanned<String>, Spanned<Shape>>,
    #[serde(default)]
    pub plane: Vec<Spanned<WallTable>>,
    #[serde(default)]
    pub wall: Vec<Spanned<WallTable>>,
    #[serde(default)]
    pub grains: Vec<Spanned<GrainsTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PairTable {
    pub materials: [String; 2],
    pub restitution: Option<f64>,
    pub tangential_restitution: Option<f64>,
    pub friction: Option<f64>,
    pub rolling_friction: Option<f64>,
    pub cohesion: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WallTable {
    pub name: Option<String>,
    pub point: Option<[f64; 3]>,
    pub normal: Option<[f64; 3]>,
    pub solid: Option<Solid>,
    pub mesh: Option<PathBuf>,
    pub scale: Option<f64>,
    pub material: Option<String>,
    pub velocity: [f64; 3],
    pub spin: [f64; 3],
    pub centre: [f64; 3],
    pub in_place: bool,
    pub from: f64,
    pub until: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GrainsTable {
    pub file: Option<PathBuf>,
    pub position: Option<[f64; 3]>,
    pub region: Option<Solid>,
    pub id: Option<u64>,
    pub radius: Option<f64>,
    pub sizes: Option<Vec<[f64; 2]>>,
    pub count: Option<u64>,
    pub total_mass: Option<f64>,
    pub arrangement: Option<Arrangement>,
    pub from: Option<f64>,
    pub every: Option<f64>,
    pub until: Option<f64>,
    pub material: Option<String>,
    pub shape: Option<String>,
    pub mass: Option<f64>,
    pub velocity: [f64; 3],
    pub spin: [f64; 3],
    pub rotate: Option<[f64; 3]>,
    pub fixed: bool,
    pub force: Option<[f64; 3]>,
    pub torque: Option<[f64; 3]>,
}
