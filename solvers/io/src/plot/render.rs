//! Drawing a figure into pixels.

use std::sync::LazyLock;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Scale;
use super::{Axis, Field, Figure, Mark, Panel, Series};

type Drawn<T = ()> = Result<T, Box<dyn std::error::Error>>;
type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, BitMapBackend<'b>, Cartesian2d<Scale, Scale>>;

// Lengths are in pixels of the drawing, which is twice the size of the picture: plotters does not
// smooth thick lines, so we average afterwards.
const PLOT_SIDE: u32 = 880;
const LEFT: u32 = 170;
const RIGHT: u32 = 50;
const TOP: u32 = 110;
const BOTTOM: u32 = 130;
const TITLE_HEIGHT: u32 = 100;
const BAR_WIDTH: u32 = 200;
const LINE_WIDTH: u32 = 4;

const FONT: &str = "spelt-sans";
const INK: RGBColor = RGBColor(35, 40, 50);
const FRAME: RGBColor = RGBColor(130, 135, 145);
const GRID: RGBColor = RGBColor(228, 231, 236);
/// Colours that stay distinct for colour-blind readers.
const PALETTE: [RGBColor; 6] = [
    RGBColor(0, 90, 170),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

pub(super) struct Image {
    pub width: u32,
    pub height: u32,
    pub rgb: Vec<u8>,
}

pub(super) fn render(figure: &Figure) -> Drawn<Image> {
    static HAS_FONT: LazyLock<bool> = LazyLock::new(|| {
        plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular()).is_ok()
    });
    HAS_FONT.then_some(()).ok_or("the built-in font is unreadable")?;

    let width = figure.panels.iter().map(panel_width).sum::<u32>().max(PLOT_SIDE);
    let height = TITLE_HEIGHT + TOP + PLOT_SIDE + BOTTOM;
    let mut rgb = vec![u8::MAX; 3 * width as usize * height as usize];
    {
        let canvas = BitMapBackend::with_buffer(&mut rgb, (width, height)).into_drawing_area();
        let (heading, mut rest) = canvas.split_vertically(TITLE_HEIGHT);
        heading.draw_text(&figure.title, &text(46, HPos::Center), (width as i32 / 2, 55))?;
        for panel in &figure.panels {
            let area;
            (area, rest) = rest.split_horizontally(panel_width(panel));
            draw_panel(panel, &area)?;
        }
    }
    Ok(halve(&Image { width, height, rgb }))
}

fn panel_width(panel: &Panel) -> u32 {
    LEFT + PLOT_SIDE + RIGHT + panel.field.as_ref().map_or(0, |_| BAR_WIDTH)
}

fn text(size: u32, alignment: HPos) -> TextStyle<'static> {
    (FONT, size).into_font().color(&INK).pos(Pos::new(alignment, VPos::Center))
}

fn draw_panel(panel: &Panel, area: &Area<'_>) -> Drawn {
    let places = || panel.series.iter().flat_map(|series| &series.places);
    let shapes = || panel.field.iter().flat_map(|field| &field.shapes);
    let outlines = || shapes().flat_map(|shape| shape.0.outline());
    let across = outlines().filter_map(|point| panel.x.place(point[0]));
    let up = outlines().filter_map(|point| panel.y.place(point[1]));
    let mut x = panel.x.fit(places().map(|place| place.0).chain(across));
    let mut y = panel.y.fit(places().map(|place| place.1).chain(up));
    if panel.field.is_some() {
        let side = x.width().max(y.width());
        (x, y) = (x.widened(side), y.widened(side));
    }

    area.draw_text(&panel.title, &text(38, HPos::Center), ((LEFT + PLOT_SIDE / 2) as i32, 30))?;
    let mut chart = ChartBuilder::on(area)
        .margin_top(TOP)
        .margin_right(panel_width(panel) - LEFT - PLOT_SIDE)
        .margin_left(20)
        .margin_bottom(20)
        .y_label_area_size(LEFT - 20)
        .x_label_area_size(BOTTOM - 20)
        .build_cartesian_2d(x, y)?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(GRID.stroke_width(2))
        .axis_style(FRAME.stroke_width(2))
        .set_all_tick_mark_size(10)
        .label_style((FONT, 30).into_font().color(&INK))
        .axis_desc_style((FONT, 34).into_font().color(&INK))
        .x_desc(&panel.x.label)
        .y_desc(&panel.y.label)
        .draw()?;

    if let Some(field) = &panel.field {
        let bar = Axis::linear("");
        let values = bar.fit(field.span().into_iter().filter_map(|value| bar.place(value)));
        draw_field(field, [x, y], values, area)?;
        draw_bar(field, values, area)?;
    }

    let mut legend = Vec::new();
    for (series, &colour) in panel.series.iter().zip(PALETTE.iter().cycle()) {
        draw_series(series, colour, &mut chart)?;
        if let Mark::Line { label } = &series.mark
            && !label.is_empty()
        {
            legend.push((label.as_str(), colour));
        }
    }
    draw_legend(&legend, area)
}

/// Colours the pixels whose centres each shape covers, so that a mesh shows no seams.
fn draw_field(field: &Field, scales: [Scale; 2], values: Scale, area: &Area<'_>) -> Drawn {
    let side = f64::from(PLOT_SIDE);
    for &(shape, value) in &field.shapes {
        let [columns, rows] = [0, 1].map(|axis| {
            let [a, b, c] = shape.outline().map(|point| side * scales[axis].fraction(point[axis]));
            a.min(b).min(c).max(0.0) as u32..a.max(b).max(c).min(side).ceil() as u32
        });
        let is_tiny = columns.len() <= 2 && rows.len() <= 2;
        for (column, row) in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
            let place = |axis: usize, pixel| scales[axis].at((f64::from(pixel) + 0.5) / side);
            let covered = shape.brightness([place(0, column), place(1, row)]);
            if let Some(brightness) = covered.or(is_tiny.then_some(1.0)) {
                let [r, g, b] = field.colours.at(values.fraction(value), brightness);
                let pixel = ((LEFT + column) as i32, (TOP + PLOT_SIDE - 1 - row) as i32);
                area.draw_pixel(pixel, &RGBColor(r, g, b))?;
            }
        }
    }
    Ok(())
}

fn draw_bar(field: &Field, values: Scale, area: &Area<'_>) -> Drawn {
    let (left, side) = ((LEFT + PLOT_SIDE + RIGHT) as i32, f64::from(PLOT_SIDE));
    let height = |fraction: f64| TOP as i32 + ((1.0 - fraction) * side).round() as i32;
    for fraction in (0..=PLOT_SIDE).map(|row| f64::from(row) / side) {
        let ([r, g, b], y) = (field.colours.at(fraction, 1.0), height(fraction));
        area.draw(&Rectangle::new([(left, y), (left + 36, y + 1)], RGBColor(r, g, b).filled()))?;
    }
    for tick in values.ticks() {
        let place = (left + 48, height(values.fraction(tick)));
        area.draw_text(&values.label(tick), &text(30, HPos::Left), place)?;
    }
    let corner = (left + BAR_WIDTH as i32 - 30, height(0.0) + 90);
    Ok(area.draw_text(&field.label, &text(34, HPos::Right), corner)?)
}

fn draw_series(series: &Series, colour: RGBColor, chart: &mut Chart<'_, '_>) -> Drawn {
    let count = series.places.len() as f64;
    let (radius, opacity) = match series.mark {
        Mark::Dots => ((26.0 / count.powf(0.25)).clamp(1.0, 10.0), 30.0 / count.powf(0.47)),
        Mark::Line { .. } => {
            let style = colour.stroke_width(LINE_WIDTH);
            // Segment by segment, since plotters' mitred joints spike on a jagged curve.
            let segments = series.places.windows(2).map(|ends| PathElement::new(ends, style));
            chart.draw_series(segments)?;
            // Few samples are marked, which also shows a curve of one point.
            (if count <= 40.0 { 7.0 } else { 2.0 }, 1.0)
        }
    };
    let style = colour.mix(opacity.min(1.0)).filled();
    let dots = series.places.iter().map(|&place| Circle::new(place, radius.round() as u32, style));
    chart.draw_series(dots)?;
    Ok(())
}

/// Draws the legend as a row above the plot, where it cannot hide data.
fn draw_legend(entries: &[(&str, RGBColor)], area: &Area<'_>) -> Drawn {
    const SWATCH: i32 = 30;
    const GAP: i32 = 10;
    let style = text(28, HPos::Left);
    let mut widths = Vec::new();
    for (label, _) in entries {
        widths.push(SWATCH + 4 * GAP + area.estimate_text_size(label, &style)?.0 as i32);
    }
    let mut x = (LEFT + PLOT_SIDE / 2) as i32 - (widths.iter().sum::<i32>() - 3 * GAP) / 2;
    let y = TOP as i32 - 30;
    for (&(label, colour), width) in entries.iter().zip(widths) {
        area.draw(&Rectangle::new([(x, y - 3), (x + SWATCH, y + 3)], colour.filled()))?;
        area.draw_text(label, &style, (x + SWATCH + GAP, y))?;
        x += width;
    }
    Ok(())
}

/// Averages each square of four pixels.
fn halve(image: &Image) -> Image {
    let stride = 3 * image.width as usize;
    let mut rgb = Vec::with_capacity(image.rgb.len() / 4);
    for rows in image.rgb.chunks_exact(2 * stride) {
        let (upper, lower) = rows.split_at(stride);
        for (a, b) in upper.chunks_exact(6).zip(lower.chunks_exact(6)) {
            let mean = |c: usize| {
                ((a[c] as u16 + a[c + 3] as u16 + b[c] as u16 + b[c + 3] as u16) / 4) as u8
            };
            rgb.extend_from_slice(&[mean(0), mean(1), mean(2)]);
        }
    }
    Image { width: image.width / 2, height: image.height / 2, rgb }
}
