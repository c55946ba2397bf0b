//! PDF and PNG from SVG, with the fonts that the text was measured in.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, anyhow};
use plumetrace_io::formats::pictures::STAMP;
use resvg::{
    tiny_skia::{Pixmap, Transform},
    usvg::{Options, Tree, fontdb},
};

use super::{pdf, text::font_files};

const SVG_PIXELS_PER_INCH: f32 = 96.0;
const INCHES_PER_METRE: f64 = 1.0 / 0.0254;

static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = fontdb::Database::new();
    for file in font_files() {
        fonts.load_font_source(fontdb::Source::Binary(Arc::new(file)));
    }
    fonts.set_sans_serif_family("DejaVu Sans");
    Arc::new(fonts)
});

/// A parsed SVG.
pub struct Vector(pub(super) Tree);

impl Vector {
    pub fn parse(svg: &str) -> Result<Self> {
        Ok(Self(Tree::from_str(svg, &Options { fontdb: FONTS.clone(), ..Options::default() })?))
    }

    pub fn pdf(&self) -> Result<Vec<u8>> {
        let page = svg2pdf::PageOptions { dpi: SVG_PIXELS_PER_INCH };
        let file = svg2pdf::to_pdf(&self.0, Default::default(), page);
        pdf::in_fixed_order(&file.map_err(|error| anyhow!("{error}"))?)
            .context("the PDF is malformed")
    }

    pub fn pixels(&self, dpi: f64) -> Result<Pixmap> {
        let zoom = dpi as f32 / SVG_PIXELS_PER_INCH;
        let size = self.0.size();
        let [width, height] =
            [size.width(), size.height()].map(|side| (side * zoom).round() as u32);
        let mut pixels = Pixmap::new(width, height).context("the image is too large")?;
        resvg::render(&self.0, Transform::from_scale(zoom, zoom), &mut pixels.as_mut());
        Ok(pixels)
    }

    /// The file records its resolution, so that it prints at the figure's size.
    pub fn png(&self, dpi: f64) -> Result<Vec<u8>> {
        let pixels = self.pixels(dpi)?;
        let density = (dpi * INCHES_PER_METRE).round() as u32;
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, pixels.width(), pixels.height());
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_filter(png::FilterType::Up);
        encoder.set_compression(png::Compression::Default);
        let unit = png::Unit::Meter;
        encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: density, yppu: density, unit }));
        encoder.add_text_chunk("Comment".into(), STAMP.into())?;
        encoder.write_header()?.write_image_data(pixels.data())?;
        Ok(file)
    }
}
