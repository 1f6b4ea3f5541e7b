#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "bundle/bytes.h"
#include "bundle/limits.h"
#include "bundle/records/records.h"
#include "bundle/records/schema.h"

namespace tilewright {
namespace {

using Json = nlohmann::json;
using schema::kIsA;

// Messages repeat names, so a long one would multiply.
std::string checked(const std::string& name) {
  require_at_most(std::ssize(name), kMaxNameBytes, "bytes in a name");
  return name;
}

template <typename T>
Json store(const T& value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return checked(value);
  } else if constexpr (std::is_same_v<T, ElementType>) {
    return numpy_name(value);
  } else if constexpr (std::is_enum_v<T>) {
    return schema::kNames<T>.at(static_cast<size_t>(value));
  } else if constexpr (kIsA<T, std::optional>) {
    return value ? store(*value) : Json();
  } else if constexpr (kIsA<T, std::vector>) {
    Json items = Json::array();
    for (const auto& item : value) items.push_back(store(item));
    return items;
  } else {
    Json record;
    schema::for_each_field(value, [&](const char* name, const auto& field) { record[name] = store(field); });
    return record;
  }
}

void require_form(bool right, std::string_view name) {
  if (!right)
    refuse_file({.id = "manifest-form", .message = format("the manifest's '{}' is missing or wrong", name)});
}

template <typename T>
void load(const Json& json, T& value, std::string_view name, int version) {
  if constexpr (std::is_same_v<T, bool>) {
    require_form(json.is_boolean(), name);
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    require_form(json.is_string(), name);
    value = checked(json.get_ref<const std::string&>());
  } else if constexpr (std::is_integral_v<T>) {
    require_form(json.is_number_unsigned()
                     ? std::in_range<T>(json.get<uint64_t>())
                     : json.is_number_integer() && std::in_range<T>(json.get<int64_t>()),
                 name);
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, ElementType>) {
    const auto element = json.is_string() ? element_type_named(json.get<std::string>()) : std::nullopt;
    require_form(element.has_value(), name);
    value = *element;
  } else if constexpr (std::is_enum_v<T>) {
    const auto& names = schema::kNames<T>;
    const auto found = std::find(names.begin(), names.end(), json.is_string() ? json.get<std::string>() : "");
    require_form(found != names.end(), name);
    value = static_cast<T>(found - names.begin());
  } else if constexpr (kIsA<T, std::optional>) {
    if (!json.is_null()) load(json, value.emplace(), name, version);
  } else if constexpr (kIsA<T, std::vector>) {
    require_form(json.is_array(), name);
    for (const Json& item : json) load(item, value.emplace_back(), name, version);
  } else {
    schema::for_each_field(value, [&](const char* key, auto& field) {
      if (version < schema::first_format<T>(key)) return;
      const auto found = json.find(key);
      require_form(found != json.end(), key);
      load(*found, field, key, version);
    });
  }
}

// Format 1 has each buffer's position only in its name. A number that is left out is an unused argument's.
void recover_positions(Manifest& manifest) {
  std::set<int> taken;
  for (ManifestBuffer& buffer : manifest.buffers) {
    const std::string_view number = std::string_view(buffer.name).substr(buffer.name.rfind('_') + 1);
    int position = -1;
    std::from_chars(number.begin(), number.end(), position);
    require_form(position >= 0 && position < kMaxDeclaredBuffers, "name");
    taken.insert(buffer.position.emplace(position));
  }
  for (int position = 0; !taken.empty() && position < *taken.rbegin(); ++position) {
    if (!taken.contains(position)) manifest.unused_arguments.push_back(format("array_{}", position));
  }
}

void require_within_limits(std::string_view text) {
  require_at_most(std::ssize(text), kMaxManifestBytes, "bytes of manifest");
  require_at_most(std::count_if(text.begin(), text.end(), [](char c) { return c == '[' || c == '{'; }),
                  kMaxManifestRecords, "records in the manifest");
}

}  // namespace

std::string write_manifest(Manifest manifest) {
  // A byte that is not UTF-8 is stored as three.
  for (SourceLocation& line : manifest.lines) line.text = line.text.substr(0, kMaxNameBytes / 3);
  Json json = store(manifest);
  json["format"] = kManifestFormat;
  std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  require_within_limits(text);
  return text;
}

Manifest read_manifest(std::string_view bytes) {
  require_within_limits(bytes);
  const Json json = Json::parse(bytes, nullptr, /*allow_exceptions=*/false);
  require_form(json.contains("format"), "format");
  int64_t version = 0;
  load(json["format"], version, "format", kManifestFormat);
  if (version > kManifestFormat) {
    refuse_file(
        {.id = "bundle-too-new",
         .message = format("the bundle has format {}, which is newer than this Tilewright's format {}",
                           version, kManifestFormat),
         .hint = "upgrade Tilewright, or build the application again with this version"});
  }
  require_form(version >= 1, "format");
  Manifest manifest;
  load(json, manifest, "manifest", static_cast<int>(version));
  if (version == 1) recover_positions(manifest);
  return manifest;
}

}  // namespace tilewright
