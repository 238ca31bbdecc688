//! An image, small enough to draw with two pixels in each cell.

use std::io::Cursor;

use image::{ImageReader, Limits, RgbaImage};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

/// In pixels. It fits beside the list at 80 columns.
const LARGEST: (u32, u32) = (48, 40);
/// A small file can claim any size.
const MOST_PIXELS_ACROSS: u32 = 8_192;
const MOST_BYTES: u64 = 128 << 20;

pub struct Picture {
    pixels: RgbaImage,
    /// The size that it really has.
    pub size: (u32, u32),
}

impl Picture {
    /// From PNG, JPEG, GIF or WebP, whatever type was claimed.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut limits = Limits::default();
        limits.max_image_width = Some(MOST_PIXELS_ACROSS);
        limits.max_image_height = Some(MOST_PIXELS_ACROSS);
        limits.max_alloc = Some(MOST_BYTES);
        let mut reader = ImageReader::new(Cursor::new(bytes))
            .with_guessed_format()
            .ok()?;
        reader.limits(limits);
        let whole = reader.decode().ok()?.into_rgba8();
        let size = whole.dimensions();
        let scale = f64::max(
            f64::from(size.0) / f64::from(LARGEST.0),
            f64::from(size.1) / f64::from(LARGEST.1),
        );
        let scaled = |length: u32| ((f64::from(length) / scale.max(1.0)) as u32).max(1);
        let pixels = image::imageops::thumbnail(&whole, scaled(size.0), scaled(size.1));
        Some(Self { pixels, size })
    }

    pub fn rows(&self) -> u32 {
        self.pixels.height().div_ceil(2)
    }

    pub fn line(&self, row: u32, has_colour: bool) -> Line<'static> {
        let opaque = |x: u32, y: u32| {
            let pixel = self
                .pixels
                .get_pixel_checked(x, y)
                .filter(|pixel| pixel[3] >= 128)?;
            Some([pixel[0], pixel[1], pixel[2]])
        };
        let colour = |[red, green, blue]: [u8; 3]| Color::Rgb(red, green, blue);
        let cell = |x: u32| match (opaque(x, 2 * row), opaque(x, 2 * row + 1)) {
            (None, None) => Span::raw(" "),
            (Some(pixel), _) | (_, Some(pixel)) if !has_colour => {
                let brightness = pixel.iter().map(|part| usize::from(*part)).sum::<usize>() / 3;
                Span::raw([" ", "░", "▒", "▓", "█"][brightness * 5 / 256])
            }
            (Some(top), Some(bottom)) => {
                Span::styled("▀", Style::new().fg(colour(top)).bg(colour(bottom)))
            }
            (Some(top), None) => Span::styled("▀", colour(top)),
            (None, Some(bottom)) => Span::styled("▄", colour(bottom)),
        };
        (0..self.pixels.width()).map(cell).collect()
    }
}
