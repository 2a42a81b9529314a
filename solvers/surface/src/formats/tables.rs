//! The continuity report and the CSV files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use spelt_io::write_atomically;

use crate::{Balance, Error, Model, Result, Simulation};

/// The balance in the layout of OpenSWMM's report.
pub fn continuity(balance: &Balance) -> String {
    let rows = [
        ("Initial Stored Volume ", balance.initial),
        ("Rainfall Inflow ", balance.rain),
        ("1D -> 2D Spill Inflow ", balance.spill),
        ("Outfall Inflow ", 0.0),
        ("Boundary Inflow ", balance.boundary_inflow),
        ("2D -> 1D Drain Outflow ", balance.drained),
        ("Outfall Withdrawal ", 0.0),
        ("Boundary Outflow ", balance.boundary_outflow),
        ("Evaporation Loss ", balance.evaporated),
        ("Infiltration Loss ", balance.infiltrated),
        ("Final Stored Volume ", balance.stored),
    ];
    // Rounding must not show as -0.000.
    let shown = |value: f64| format!("{:14.3}", if value.abs() < 5e-4 { 0.0 } else { value });
    let rows = rows
        .map(|(name, volume)| format!("  {name:.<26}{}{}\n", shown(volume), shown(volume / 1e3)));
    format!(
        "  2D Surface Routing Continuity  cubic meters      10^6 ltr\n  \
         **************************     ---------     ---------\n{}  {:.<26}{}\n",
        rows.concat(),
        "Continuity Error (%) ",
        shown(100.0 * balance.error())
    )
}

pub fn write_depths(path: &Path, mut depths: impl Iterator<Item = (usize, f64)>) -> Result<()> {
    Ok(write_atomically(path, |out| {
        writeln!(out, "cell,depth")?;
        depths.try_for_each(|(cell, depth)| writeln!(out, "{cell},{depth:?}"))
    })?)
}

/// Flows and volumes at each report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hydrograph {
    /// The names of the rows' `others`.
    columns: Vec<String>,
    rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub time: f64,
    pub outflow: f64,
    pub balance: Balance,
    /// The outflow of each group of edges, then the volume drained by each node.
    others: Vec<f64>,
}

impl Hydrograph {
    pub fn new(model: &Model) -> Self {
        let groups: BTreeSet<_> = model.openings.iter().filter_map(|o| o.group.as_ref()).collect();
        let drains = model.inlets.iter().filter(|_| model.has_free_drains);
        let nodes: BTreeSet<_> = drains.map(|inlet| &inlet.node).collect();
        let groups = groups.iter().map(|group| format!("outflow_{group}"));
        let columns = groups.chain(nodes.iter().map(|node| format!("drained_{node}"))).collect();
        Self { columns, rows: Vec::new() }
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn record(&mut self, simulation: &Simulation) -> Result<()> {
        let (model, flows, balance) =
            (simulation.model(), simulation.opening_flows()?, simulation.balance()?);
        let time = simulation.progress().time;
        if !balance.error().is_finite() {
            return Err(Error::Invalid(format!(
                "the volume of water is not finite at t = {time} s"
            )));
        }
        let groups = model.openings.iter().zip(&flows);
        let mut others = sums(groups.filter_map(|(o, &flow)| Some((o.group.as_ref()?, flow))));
        if model.has_free_drains {
            others.extend(sums(model.inlets.iter().map(|i| &i.node).zip(simulation.exchanged()?)));
        }
        let outflow = flows.iter().fold(0.0, |sum, flow| sum + flow);
        self.rows.push(Row { time, outflow, balance, others });
        Ok(())
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(write_atomically(path, |out| {
            write!(out, "time,volume,net_outflow,rain,boundary_inflow,boundary_outflow,")?;
            write!(out, "drained,evaporated,infiltrated")?;
            for name in &self.columns {
                match name.contains([',', '"']) {
                    true => write!(out, ",\"{}\"", name.replace('"', "\"\""))?,
                    false => write!(out, ",{name}")?,
                }
            }
            for Row { time, outflow, balance: b, others } in &self.rows {
                write!(out, "\n{time},{:?},{outflow:?}", b.stored)?;
                let volumes = [b.rain, b.boundary_inflow, b.boundary_outflow, b.drained];
                let values = volumes.iter().chain([&b.evaporated, &b.infiltrated]).chain(others);
                values.into_iter().try_for_each(|value| write!(out, ",{value:?}"))?;
            }
            writeln!(out)
        })?)
    }
}

/// The sum for each name, in the order of the names.
fn sums<'a>(parts: impl Iterator<Item = (&'a String, f64)>) -> Vec<f64> {
    let mut sums = BTreeMap::new();
    parts.for_each(|(name, part)| *sums.entry(name).or_insert(0.0) += part);
    sums.into_values().collect()
}
