//! Between two degrees on one mesh.

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::iterative::Transfer;

use super::Precision;
use super::exchange::Exchange;
use super::map::{Beyond, Components, Sink, Source, Store};
use super::resample::Resampler;
use crate::space::FunctionSpace;

/// The embedding of a lower degree in a higher. Each fine unknown is handled by its owner alone.
pub struct DegreeTransfer<T> {
    fine: FunctionSpace,
    coarse: FunctionSpace,
    components: usize,
    exchange: Exchange<T>,
    up: Resampler<T>,
    down: Resampler<T>,
}

impl<T: Precision> DegreeTransfer<T> {
    pub fn new(fine: &FunctionSpace, coarse: &FunctionSpace, components: usize) -> Result<Self> {
        let (nodes, count) = (&fine.basis().nodes, coarse.degree() + 1);
        Ok(Self {
            fine: fine.clone(),
            coarse: coarse.clone(),
            components,
            exchange: Exchange::new(coarse, components)?,
            up: Resampler::to_points(coarse, nodes, None)?,
            down: Resampler::new(coarse, [count, nodes.len()], |_, k, node| {
                coarse.basis().at(k, nodes[node]).0
            })?,
        })
    }
}

impl<T: Precision> Transfer<T> for DegreeTransfer<T> {
    fn prolong(&mut self, coarse: &View<T>, fine: &mut View<T>) -> Result<()> {
        let owners = Sink {
            indices: Some(self.fine.map().targets.share()),
            values: Components::to_write(fine, self.components),
            store: Store::Add,
            side: None,
        };
        self.up.run(&self.exchange.source(self.coarse.map(), coarse)?, &owners, self.components)
    }

    fn restrict(&mut self, fine: &View<T>, coarse: &mut View<T>) -> Result<()> {
        let owners = Source {
            indices: Some(self.fine.map().targets.share()),
            values: Components::to_read(fine, self.components)?,
            beyond: Beyond::Zero,
        };
        self.down.run(
            &owners,
            &self.exchange.sink(self.coarse.map(), coarse, false)?,
            self.components,
        )?;
        self.exchange.finish(coarse)
    }

    fn coarse_len(&self) -> usize {
        self.exchange.len()
    }
}
