package dev.holdfast.platform.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ApiTimesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2019-03-04T05:06:07Z                  | 2019-03-04T05:06:07Z
            2019-03-04t05:06:07z                  | 2019-03-04T05:06:07Z
            2019-03-04T05:06Z                     | 2019-03-04T05:06:00Z
            2019-03-04T05:06:07.250+0000          | 2019-03-04T05:06:07.250Z
            2019-03-04 05:06:07 -0130             | 2019-03-04T06:36:07Z
            2019-03-04 05:06:07+01                | 2019-03-04T04:06:07Z
            2019-03-04 05:06:07 UTC               | 2019-03-04T05:06:07Z
            2016-12-31T23:59:60Z                  | 2016-12-31T23:59:59Z
            0001-01-01T00:00:00Z                  | 0001-01-01T00:00:00Z
            9999-12-31T23:59:59.9999999Z          | 9999-12-31T23:59:59.999999Z
            9999-12-31T23:59:59.999999999999+00:00 | 9999-12-31T23:59:59.999999Z
            """)
    void aTimeIsReadAsItsWriterMeantIt(String text, Instant expected) {
        assertThat(ApiTimes.parse("at", text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2019-03-04T05:06:07",
                "2019-03-04",
                "03/04/2019 05:06 UTC",
                "2019-03-04 05:06:07 CST",
                "2019-02-30T00:00:00Z",
                "1551675967",
                "2019-03-04T05:06:07+99:00",
                "0001-01-01T00:00:00+01:00",
                "9999-12-31T23:59:59-00:01",
                "+10000-01-01T00:00:00Z"
            })
    void aTimeThatIsAmbiguousOrOutOfRangeIsRefusedByName(String text) {
        assertThatThrownBy(() -> ApiTimes.parse("at", text)).hasMessageStartingWith("at must be an RFC 3339 time");
    }
}
