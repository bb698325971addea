package dev.deice.core.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deice.core.runtime.Release;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.CacheEntries.CachedList;
import dev.deice.core.table.CacheEntries.CachedManifest;
import dev.deice.core.table.ManifestScanner.Manifest;
import dev.deice.core.table.SharedLists.Branch;
import dev.deice.core.table.SharedLists.Leaf;
import dev.deice.core.table.SharedLists.Node;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * Encodes {@link CacheEntries} as the format number, a SHA-256 and the deflated entries. The digest
 * also covers the table's UUID and deice's release, so that a fix to a reader takes effect.
 */
record CacheFormat(String uuid, String release) {
  private static final int FORMAT = 1;
  private static final int BODY_START = Integer.BYTES + 32;
  // Nodes and headers are written where they first occur, and after that by their number.
  private static final int NEW_LEAF = -1;
  private static final int NEW_BRANCH = -2;
  private static final int NEW_HEADER = -1;

  CacheFormat(String uuid) {
    this(uuid, Release.VERSION);
  }

  byte[] encode(CacheEntries entries) throws IOException {
    var bytes = new ByteArrayOutputStream();
    bytes.write(new byte[BODY_START]);
    try (var out =
        new DataOutputStream(new BufferedOutputStream(new DeflaterOutputStream(bytes)))) {
      var nodes = new IdentityHashMap<Node, Integer>();
      out.writeInt(entries.lists().size());
      for (CachedList list : entries.lists()) {
        write(out, list.file());
        write(out, list.root(), nodes);
        out.writeBoolean(list.abrupt());
      }
      var headers = new IdentityHashMap<ByteBuffer, Integer>();
      out.writeInt(entries.manifests().size());
      for (CachedManifest manifest : entries.manifests()) {
        write(out, manifest.file());
        Integer known = headers.putIfAbsent(manifest.header(), headers.size());
        out.writeInt(known == null ? NEW_HEADER : known);
        if (known == null) {
          write(out, manifest.header());
        }
        write(out, manifest.body());
      }
    }
    byte[] stored = bytes.toByteArray();
    return ByteBuffer.wrap(stored).put(prefix(stored)).array();
  }

  /** Adds as many entries as there is room for. It adds none unless the digest is right. */
  void decode(byte[] stored, CacheEntries entries) throws IOException {
    if (stored.length < BODY_START
        || !Arrays.equals(prefix(stored), Arrays.copyOf(stored, BODY_START))) {
      throw new IOException("It is damaged, or is of another table, release or format");
    }
    var body = new ByteArrayInputStream(stored, BODY_START, stored.length - BODY_START);
    try (var in = new DataInputStream(new BufferedInputStream(new InflaterInputStream(body)))) {
      List<Node> nodes = new ArrayList<>();
      for (int left = in.readInt(); left > 0; left--) {
        if (entries.isFull()) {
          return;
        }
        entries.add(
            new CachedList(readFile(in), readNode(in, nodes, entries.shared()), in.readBoolean()));
      }
      List<ByteBuffer> headers = new ArrayList<>();
      for (int left = in.readInt(); left > 0 && !entries.isFull(); left--) {
        StoredFile file = readFile(in);
        int header = in.readInt();
        if (header == NEW_HEADER) {
          header = headers.size();
          headers.add(readBytes(in));
        }
        entries.add(new CachedManifest(file, headers.get(header), readBytes(in)));
      }
    }
  }

  private byte[] prefix(byte[] stored) {
    MessageDigest digest = DigestUtils.getSha256Digest();
    digest.update((uuid + "\n" + release + "\n").getBytes(UTF_8));
    digest.update(stored, BODY_START, stored.length - BODY_START);
    return ByteBuffer.allocate(BODY_START).putInt(FORMAT).put(digest.digest()).array();
  }

  private static void write(DataOutputStream out, Node node, IdentityHashMap<Node, Integer> written)
      throws IOException {
    Integer known = written.get(node);
    if (known != null) {
      out.writeInt(known);
      return;
    }
    if (node instanceof Leaf leaf) {
      out.writeInt(NEW_LEAF);
      write(out, leaf.manifest());
    } else if (node instanceof Branch branch) {
      out.writeInt(NEW_BRANCH);
      out.writeInt(branch.children().size());
      for (Node child : branch.children()) {
        write(out, child, written);
      }
    }
    written.put(node, written.size());
  }

  private static Node readNode(DataInputStream in, List<Node> read, SharedLists shared)
      throws IOException {
    int number = in.readInt();
    if (number >= 0) {
      return read.get(number);
    }
    Node node;
    if (number == NEW_LEAF) {
      node = shared.leaf(readManifest(in));
    } else {
      List<Node> children = new ArrayList<>();
      for (int left = in.readInt(); left > 0; left--) {
        children.add(readNode(in, read, shared));
      }
      node = shared.branch(children);
    }
    read.add(node);
    return node;
  }

  private static void write(DataOutputStream out, Manifest manifest) throws IOException {
    out.writeUTF(manifest.file());
    out.writeLong(manifest.bytes());
    out.writeBoolean(manifest.deletes());
    writeCount(out, manifest.files());
    writeCount(out, manifest.rows());
    writeCount(out, manifest.removedRows());
  }

  private static Manifest readManifest(DataInputStream in) throws IOException {
    return new Manifest(
        in.readUTF(), in.readLong(), in.readBoolean(), readCount(in), readCount(in), readCount(in));
  }

  private static void writeCount(DataOutputStream out, @Nullable Long count) throws IOException {
    out.writeBoolean(count != null);
    if (count != null) {
      out.writeLong(count);
    }
  }

  private static @Nullable Long readCount(DataInputStream in) throws IOException {
    return in.readBoolean() ? in.readLong() : null;
  }

  private static void write(DataOutputStream out, StoredFile file) throws IOException {
    out.writeUTF(file.location());
    out.writeLong(file.bytes());
    out.writeLong(file.modifiedMillis());
  }

  private static StoredFile readFile(DataInputStream in) throws IOException {
    return new StoredFile(in.readUTF(), in.readLong(), in.readLong());
  }

  private static void write(DataOutputStream out, ByteBuffer bytes) throws IOException {
    out.writeInt(bytes.capacity());
    out.write(bytes.array(), bytes.arrayOffset(), bytes.capacity());
  }

  private static ByteBuffer readBytes(DataInputStream in) throws IOException {
    return ByteBuffer.wrap(in.readNBytes(in.readInt()));
  }
}
