package sql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var postgres = &dialect{
	connect:  connectPostgres,
	fault:    postgresFault,
	writeRun: (*writer).writeToPostgres,

	quoteMark: `"`,
	limitName: func(name string) error {
		if len(name) > 63 {
			return errors.New("is over 63 bytes, and PostgreSQL would cut it short")
		}
		return nil
	},
	numbered:         true,
	maxParameters:    65535,
	maxColumns:       1600,
	begin:            "BEGIN",
	timeSuffix:       "+00",
	holdsNaN:         true,
	transactionalDDL: true,

	readOnlyQuery: "SELECT name, setting FROM pg_settings WHERE name = 'transaction_read_only' AND setting = 'on'",
	schemaQuery:   "SELECT coalesce(current_schema(), '')",
	// A domain, or an array of one, is followed down to its base type, whose limits would round a value.
	columnsQuery: `WITH RECURSIVE typed AS (
			SELECT a.attnum, a.attname, a.atttypid AS type, a.atttypmod AS modifier, '' AS brackets, 0 AS depth
			FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE n.nspname = $1 AND c.relname = $2 AND c.relkind IN ('r', 'p', 'v', 'f') AND a.attnum > 0 AND NOT a.attisdropped
			UNION ALL
			SELECT attnum, attname, d.typbasetype, d.typtypmod, brackets || CASE WHEN d.oid = type THEN '' ELSE '[]' END, depth + 1
			FROM typed JOIN pg_type d ON d.typtype = 'd' AND type IN (d.oid, d.typarray))
		SELECT DISTINCT ON (attnum) attname, format_type(type, modifier) || brackets FROM typed ORDER BY attnum, depth DESC`,
	uniqueQuery: `SELECT i.indexrelid::text, coalesce(a.attname, '')
		FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid JOIN pg_namespace n ON n.oid = c.relnamespace
		CROSS JOIN generate_series(0, i.indnkeyatts - 1) part
		LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = i.indkey[part]
		WHERE n.nspname = $1 AND c.relname = $2 AND i.indisunique AND i.indimmediate AND i.indisvalid AND i.indpred IS NULL`,
	parseType: parsePostgresType,

	typeNames: map[class]string{
		classBoolean: "boolean", classInt16: "smallint", classInt32: "integer", classInt64: "bigint", classInferredInteger: "numeric",
		classFloat32: "real", classFloat64: "double precision", classText: "text", classBytes: "bytea",
		classDate: "date", classTime: "time", classTimestamp: "timestamptz", classJSON: "jsonb",
	},
	decimalName: func(int) string { return "numeric" },
	onConflict:  standardOnConflict,
}

func connectPostgres(a address, tls tlsSource, _ bool) (driver.Connector, error) {
	server := *a.server
	if server.Scheme = "postgres"; a.user != "" {
		server.User = url.User(a.user)
	}
	settings, err := pgx.ParseConfig(server.String())
	if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parse.ConnString = "url"
	}
	if err != nil {
		return nil, err
	}
	settings.Password = cmp.Or(a.password.Reveal(), settings.Password)
	// Statements vary with each batch, and one that is not kept cannot go stale or upset a pooler.
	settings.DefaultQueryExecMode = pgx.QueryExecModeExec
	// Of several hosts, or a name's several addresses, only the primary is of use.
	if settings.ValidateConnect == nil {
		settings.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	settings.RuntimeParams["client_encoding"] = "UTF8"
	settings.RuntimeParams["application_name"] = cmp.Or(settings.RuntimeParams["application_name"], "weir")
	return stdlib.GetConnector(*settings, stdlib.OptionBeforeConnect(func(_ context.Context, c *pgx.ConnConfig) error {
		if tls == nil {
			return nil
		}
		c.TLSConfig, c.Fallbacks = tls(c.Host), nil
		for _, other := range settings.Fallbacks {
			c.Fallbacks = append(c.Fallbacks, &pgconn.FallbackConfig{Host: other.Host, Port: other.Port, TLSConfig: tls(other.Host)})
		}
		return nil
	})), nil
}

func postgresFault(err error) fault {
	const uniqueViolation, lockNotAvailable = "23505", "55P03"
	switch failure, ok := errors.AsType[*pgconn.PgError](err); {
	case !ok:
		return faultOutage
	case failure.Code == uniqueViolation:
		return faultDuplicate
	case failure.Code == lockNotAvailable:
		return faultLock
	// Whatever its code, the error arose while the server read one value, before it ran the statement.
	case faultOfState(failure.Code) == faultUnknown && strings.HasPrefix(failure.Where, "unnamed portal parameter $"):
		return faultData
	default:
		return faultOfState(failure.Code)
	}
}

// narrowedBy finds the texts that mean less as one of the catalogue's types than as its unrestricted form.
func narrowedBy(declared, unrestricted string) alteredFunc {
	query := "SELECT v, '' FROM unnest($1::text[]) v WHERE v::" + declared + " <> v::" + unrestricted
	return func(ctx context.Context, s *session, texts []string) (altered []string, _ error) {
		rows, err := s.pairs(ctx, query, texts)
		for _, row := range rows {
			altered = append(altered, row[0])
		}
		return altered, err
	}
}

// intervalType matches such as interval(3) and interval day to minute, but no type of a user's.
var intervalType = regexp.MustCompile(`^interval( [a-z]+)*(\(\d\))?$`)

// spelling is the text that a type keeps whole. PostgreSQL also reads "now", and
// passes over a date, time of day or zone that the type has no room for.
type spelling struct {
	pattern     *regexp.Regexp
	description string
}

func rangesOf(bound string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^([\[\](){},"\s]|empty|-?infinity|` + bound + `)*$`)
}

var (
	zonedTime       = &spelling{regexp.MustCompile(`^\d\d?:`), "a time of day like 15:04:05+02"}
	lineEquation    = &spelling{regexp.MustCompile(`^\s*\{`), "a line like {1,-1,0}; two points would be stored as rounded coefficients"}
	dateRanges      = &spelling{rangesOf(`\d{4}-\d\d-\d\d`), "a range of dates like [2024-01-02,2024-01-09)"}
	timestampRanges = &spelling{rangesOf(`\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00(:?00)?)?)?`),
		"a range of UTC times like [2024-01-02 15:04:05,); for other zones, use tstzrange"}
)

func parsePostgresType(declared string) columnType {
	t := columnType{declared: declared}
	if strings.HasSuffix(declared, "[]") {
		t.class = classArray
		item := parsePostgresType(strings.TrimSuffix(declared, "[]"))
		t.item, t.needsCast = &item, item.needsCast
		return t
	}
	if intervalType.MatchString(declared) {
		if t.class = classInterval; declared != "interval" {
			t.altered, t.needsCast = narrowedBy(declared, "interval"), true
		}
		return t
	}
	name, limits := splitType(declared)
	switch name {
	case "boolean":
		t.class = classBoolean
	case "smallint", "integer", "bigint":
		t.class = classInt64
	case "oid":
		t.class, t.wraps = classInt64, true
	case "real":
		t.class = classFloat32
	case "double precision":
		t.class = classFloat64
	case "numeric":
		t.class, t.scale = classDecimal, limitOr(limits, 1, anyScale)
	case "money":
		t.class, t.scale = classDecimal, 2
	case "text", "character varying", "character":
		t.class, t.maxRunes, t.padded = classText, limitOr(limits, 0, 0), name == "character"
	case "name":
		t.class, t.maxBytes = classText, 63
	case `"char"`:
		t.class, t.maxBytes = classText, 1
	case "bytea":
		t.class = classBytes
	case "date":
		t.class = classDate
	case "time without time zone":
		t.class, t.scale = classTime, limitOr(limits, 0, 6)
	case "time with time zone":
		if t.spelling = zonedTime; len(limits) > 0 {
			t.altered = narrowedBy(declared, "timetz")
		}
	case "point", "lseg", "box", "path", "polygon", "circle":
		t.class = classGeometry
	case "line":
		t.class, t.spelling = classGeometry, lineEquation
	case "daterange", "datemultirange":
		t.spelling = dateRanges
	case "tsrange", "tsmultirange":
		t.spelling = timestampRanges
	case "timestamp without time zone", "timestamp with time zone":
		t.class, t.scale = classTimestamp, limitOr(limits, 0, 6)
	case "json", "jsonb":
		t.class, t.parsesJSON = classJSON, name == "jsonb"
	default:
		t.needsCast = strings.Contains(declared, "(")
	}
	return t
}
