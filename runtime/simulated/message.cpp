#include "runtime/simulated/message.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace tilewright {
namespace {

struct Header {
  MessageKind kind;
  uint64_t payload_bytes;
};

constexpr size_t kUsualBytes = 256;
constexpr size_t kMinRoom = 4096;

}  // namespace

MessageWriter::MessageWriter(MessageKind kind) {
  bytes_.reserve(kUsualBytes);
  put(Header{kind, 0});
}

void MessageWriter::put_diagnostic(const Diagnostic& diagnostic) {
  for (const std::string* text : {&diagnostic.id, &diagnostic.message, &diagnostic.where.file,
                                  &diagnostic.where.text, &diagnostic.hint}) {
    put_text(*text);
  }
  put(diagnostic.where.line);
  put(diagnostic.severity);
  put(diagnostic.notes.size());
  for (const std::string& note : diagnostic.notes) put_text(note);
}

void MessageWriter::put_error(const Error& error) {
  put(error.error_class());
  put(error.builtin());
  put_diagnostic(error.diagnostic());
}

bool MessageWriter::send(int socket) {
  const uint64_t payload_bytes = bytes_.size() - sizeof(Header);
  std::memcpy(bytes_.data() + offsetof(Header, payload_bytes), &payload_bytes, sizeof(payload_bytes));
  for (std::span<const std::byte> rest = bytes_; !rest.empty();) {
    const ssize_t sent = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    rest = rest.subspan(std::max<ssize_t>(sent, 0));
  }
  return true;
}

std::span<const std::byte> MessageReader::take(size_t bytes) {
  ensure(bytes <= rest_.size(), "a worker's message is whole");
  const std::span<const std::byte> taken = rest_.first(bytes);
  rest_ = rest_.subspan(bytes);
  return taken;
}

std::string MessageReader::get_text() {
  const std::span<const std::byte> bytes = get_bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Diagnostic MessageReader::get_diagnostic() {
  Diagnostic diagnostic;
  for (std::string* text : {&diagnostic.id, &diagnostic.message, &diagnostic.where.file,
                            &diagnostic.where.text, &diagnostic.hint}) {
    *text = get_text();
  }
  diagnostic.where.line = get<int>();
  diagnostic.severity = get<Severity>();
  for (auto notes = get<size_t>(); notes > 0; --notes) diagnostic.notes.push_back(get_text());
  return diagnostic;
}

void MessageReader::throw_error() {
  const auto error_class = get<ErrorClass>();
  const auto builtin = get<Builtin>();
  Diagnostic diagnostic = get_diagnostic();
  switch (error_class) {
    case ErrorClass::Kernel:
      throw KernelError(std::move(diagnostic), builtin);
    case ErrorClass::Bundle:
      throw BundleError(std::move(diagnostic), builtin);
    case ErrorClass::Deadlock:
      throw Deadlock(std::move(diagnostic), builtin);
    default:
      throw InternalError(std::move(diagnostic));
  }
}

bool Inbox::receive(int socket, int flags) {
  if (begin_ > 0) {
    std::copy(bytes_.begin() + begin_, bytes_.begin() + end_, bytes_.begin());
    end_ -= begin_;
    begin_ = 0;
  }
  if (bytes_.size() - end_ < kMinRoom) bytes_.resize(2 * bytes_.size() + kMinRoom);
  const ssize_t received = recv(socket, bytes_.data() + end_, bytes_.size() - end_, flags);
  if (received < 0) return errno == EINTR || errno == EAGAIN;
  end_ += received;
  return received > 0;
}

std::optional<MessageReader> Inbox::next() {
  Header header{};
  if (end_ - begin_ < sizeof(header)) return std::nullopt;
  std::memcpy(&header, bytes_.data() + begin_, sizeof(header));
  if (end_ - begin_ - sizeof(header) < header.payload_bytes) return std::nullopt;
  const auto payload = std::span(bytes_).subspan(begin_ + sizeof(header), header.payload_bytes);
  begin_ += sizeof(header) + header.payload_bytes;
  return MessageReader(header.kind, payload);
}

}  // namespace tilewright
