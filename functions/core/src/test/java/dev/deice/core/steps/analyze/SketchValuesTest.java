package dev.deice.core.steps.analyze;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.deice.core.fixture.RowTable;
import dev.deice.core.problem.Finding;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SketchValuesTest extends AnalyzeTestBase {
  private static Schema schema(List<? extends Type> types) {
    return new Schema(
        IntStream.range(0, types.size())
            .mapToObj(index -> optional(index + 1, "c" + index, types.get(index)))
            .toList());
  }

  private void create(Schema schema, String... properties) {
    people = new RowTable(warehouse, "people", schema, PartitionSpec.unpartitioned(), properties);
  }

  @ParameterizedTest
  @CsvSource({"parquet, 2097152", "parquet, 64", "avro, 0", "orc, 0"})
  void everyTypeIsSerializedAsPuffinSpecifies(String format, String dictionaryBytes) {
    List<Type> types = new ArrayList<>();
    Stream.of(
            "boolean;int;long;float;double;decimal(9,2);decimal(18,2);decimal(30,2);date;time;timestamp;timestamptz;timestamp_ns;string;uuid;fixed[2];binary"
                .split(";", -1))
        .forEach(name -> types.add(Types.fromPrimitiveString(name)));
    types.add(Types.ListType.ofOptional(100, Types.IntegerType.get()));
    Schema schema = schema(types);
    create(
        schema,
        "format-version",
        "3",
        "write.format.default",
        format,
        "write.parquet.dict-size-bytes",
        dictionaryBytes,
        "write.parquet.page-row-limit",
        "100");
    List<Record> rows = new ArrayList<>(List.of(RowTable.row(schema)));
    IntStream.range(0, 600).forEach(row -> rows.add(everyType(schema, row / 4 - 70)));
    people.append(rows);

    assertThat(analyze().columns()).isEqualTo(17);
    assertSketchesAreOfTheRows();
    assertThat(estimates()).containsEntry("c0", 2L).containsEntry("c7", 150L);
  }

  private static Record everyType(Schema schema, int number) {
    BigDecimal decimal = BigDecimal.valueOf(number * 1000L, 2);
    LocalDateTime time = LocalDateTime.of(2026, 1, 1, 0, 0).plusNanos(number * 1000L);
    byte[] bytes = {1, (byte) number};
    return RowTable.row(
        schema,
        number % 2 == 0,
        number,
        (long) number << 33,
        number == 0 ? Float.NaN : number / 3f,
        number / 3d,
        decimal,
        decimal,
        decimal,
        LocalDate.ofEpochDay(number),
        LocalTime.NOON.plusSeconds(number),
        time,
        time.atOffset(ZoneOffset.UTC),
        time.plusNanos(1),
        "größe " + number,
        new UUID(number, -number),
        bytes,
        ByteBuffer.wrap(bytes),
        List.of(number));
  }

  @Test
  void theEmptyTextIsAValue() {
    people = RowTable.people(warehouse);
    append("", 0, 2);
    analyze();
    append("x", 2, 4);
    analyze();

    assertThat(estimates()).containsEntry("city", 2L);
    assertSketchesAreOfTheRows();
  }

  @Test
  void manyValuesAreWithinFivePercentAfterMerging() {
    people = RowTable.people(warehouse);
    for (int from = 0; from <= 40_000; from += 20_000) {
      append("p", from, from + 30_000);
      assertThat(analyze().files()).isEqualTo(1);
      assertThat(estimates().get("id")).isCloseTo(from + 30_000L, withinPercentage(5));
      assertThat(estimates().get("name")).isCloseTo(from + 30_000L, withinPercentage(5));
    }
    assertThat(statistics().fileSizeInBytes()).isLessThan(300_000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void deletedRowsAreLeftOut(String format) {
    people = RowTable.peopleByCity(warehouse, "format-version", format);
    DataFile first = append("a", 0, 10);
    DataFile second = append("b", 5, 15);
    people.deleteAt(first, 1);
    people.add(people.equalityDelete(second, 7, 14));
    append("b", 7, 8);

    assertThat(analyze().rows()).isEqualTo(18);
    assertThat(estimates()).isEqualTo(Map.of("id", 13L, "name", 13L, "city", 2L));
    assertSketchesAreOfTheRows();
  }

  @Test
  void aColumnThatOnlyThePartitionGivesIsCounted() {
    people = RowTable.peopleByCity(warehouse);
    Schema stored = RowTable.PEOPLE.select("id", "name");
    DataFile bare =
        new RowTable(warehouse, "hive", stored, PartitionSpec.unpartitioned())
            .write(List.of(RowTable.row(stored, 1, "one")), FileFormat.PARQUET);
    people.add(
        DataFiles.builder(people.load().spec())
            .withPath(bare.location())
            .withFileSizeInBytes(bare.fileSizeInBytes())
            .withRecordCount(1)
            .withPartitionPath("city=oslo")
            .build());
    append("rome", 2, 3);

    analyze();
    assertThat(estimates()).containsEntry("city", 2L);
  }

  @Test
  void aWideTableIsReadInGroupsOfColumns() {
    Schema schema = schema(Stream.generate(Types.IntegerType::get).limit(520).toList());
    create(schema, "write.format.default", "avro");
    for (int file = 0; file < 2; file++) {
      people.append(
          List.of(RowTable.row(schema, IntStream.range(file, file + 520).boxed().toArray())));
      assertThat(analyze().files()).isEqualTo(1);
    }
    assertThat(estimates()).hasSize(520).allSatisfy((name, ndv) -> assertThat(ndv).isEqualTo(2));
  }

  @ParameterizedTest
  @CsvSource({"100, leave out some files, 1", "10, No distinct values were written, 0"})
  void aFileThatCannotBeReadIsNamed(int readableRows, String verdict, int statisticsFiles) {
    people = RowTable.people(warehouse);
    append("p", 0, readableRows);
    Schema other = schema(List.of(Types.StringType.get()));
    DataFile misfit =
        new RowTable(warehouse, "other", other, PartitionSpec.unpartitioned())
            .write(List.of(RowTable.row(other, "text")), FileFormat.PARQUET);
    people.add(misfit);

    run().ok().found(Finding.Code.STATISTICS_INCOMPLETE, verdict, "1 row", misfit.location());
    assertThat(people.load().statisticsFiles()).hasSize(statisticsFiles);

    append("p", 200, 201);
    run().ok().found(Finding.Code.STATISTICS_INCOMPLETE, "1 row");
    DataFile readable = people.write(RowTable.in("q", 300), FileFormat.PARQUET);
    people.load().newRewrite().deleteFile(misfit).addFile(readable).commit();
    analyze();
    assertSketchesAreOfTheRows();
  }
}
