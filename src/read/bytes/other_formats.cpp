#include "read/bytes/other_formats.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>
#include <span>

namespace infuse::io {
namespace {

struct OtherFormat {
  LazyRE2 start;
  std::string_view name;
  std::string_view way_out;
};

OtherFormat starting_with(const char* pattern, std::string_view name, std::string_view way_out) {
  return {{pattern, RE2::Latin1}, name, way_out};
}

std::optional<std::string> describe(std::string_view start, std::span<const OtherFormat> formats) {
  for (const OtherFormat& format : formats) {
    if (format.start->Match(start, 0, start.size(), RE2::ANCHOR_START, nullptr, 0))
      return fmt::format("this is {}; {}", format.name, format.way_out);
  }
  return std::nullopt;
}

constexpr std::string_view export_it = "export the data as CSV with the program that reads it";
constexpr std::string_view use_gpsbabel = "convert it to CSV, as GPSBabel does with '-o unicsv'";

}  // namespace

// Each signature has a byte that no header would, since a column may well be called PAR1.
std::optional<std::string> other_binary_format(std::string_view start) {
  static const std::array formats{
      starting_with(R"(PK\x03\x04|\xD0\xCF\x11\xE0)", "a spreadsheet or an archive", "save the data as CSV"),
      starting_with(R"(7z\xBC\xAF|Rar!\x1A)", "an archive", "unpack it first"),
      starting_with(R"(\xFD7zX|BZh[1-9]1AY|\x04\x22\x4D\x18)", "compressed, and not by gzip or zstd",
                    "pipe it through xzcat, bzcat or lz4cat"),
      starting_with(R"(PAR1\x15)", "a Parquet file",
                    "give its path to infuse.check in Python, or pipe it in by duckdb -csv -c \"from 'FILE'\""),
      starting_with(R"(ARROW1\x00)", "an Arrow or Feather file", "give its path to infuse.check in Python"),
      starting_with(R"(Obj\x01|ORC[\x00-\x08\x11])", "an Avro or ORC file",
                    "read it with Polars or pyarrow, and use infuse.check in Python"),
      starting_with(R"(\x89HDF|CDF[\x01\x02\x05]|GRIB..?.?[\x00-\x02])", "an HDF5, NetCDF or GRIB file",
                    "make a frame of it with xarray, and use infuse.check in Python"),
      starting_with(R"(SQLite forma)", "an SQLite database", "pipe a query in by sqlite3 -csv -header"),
      starting_with(R"(\x89MCAP|#ROSBAG V)", "a ROS or MCAP recording", export_it),
      starting_with(R"(TDSm.\x00)", "a LabVIEW TDMS file", export_it),
      starting_with(R"(MATLAB [57]\.\d )", "a MATLAB file", export_it),
      starting_with(R"(\x93NUMPY)", "a NumPy file", export_it),
      starting_with(R"((?s)[\x0C\x0E].{7}\.FIT)", "a FIT activity", use_gpsbabel),
      starting_with(R"(%PDF-\d)", "a PDF document", "ask its source for the data as CSV"),
  };
  return describe(start, formats);
}

std::optional<std::string> other_text_format(std::string_view start) {
  static const std::array formats{
      starting_with(R"((?s)\s*(<[?!].*)?<gpx[\s>])", "a GPX track", use_gpsbabel),
      starting_with(R"((?s)\s*(<[?!].*)?<(kml|TrainingCenterDatabase)[\s>])", "a KML or TCX track", use_gpsbabel),
      starting_with(R"((?i)\s*<(!doctype html|html[\s>]))", "a web page, perhaps in place of a download that failed",
                    "save the data itself as CSV or JSON"),
      starting_with(R"(\s*<(\?xml|\w+ xmlns))", "XML", "convert it to CSV or JSON"),
      starting_with(R"(([^\r\n]*[\r\n]+)?[$!](G[ABLNPQ]|BD|AI|II|WI)[A-Z]{3},)", "NMEA 0183",
                    "convert it to CSV, as GPSBabel does with '-i nmea -o unicsv', or keep one kind of sentence and "
                    "name its cells with --columns"),
  };
  return describe(start, formats);
}

}  // namespace infuse::io
