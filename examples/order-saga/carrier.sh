# Stands in for a carrier, which takes nothing that is worth more than 1000.
value=$(sed 's/.*"value":\([0-9]*\).*/\1/')
if [ "$value" -gt 1000 ]; then
    echo "the carrier does not insure a parcel worth $value" >&2
    exit 65
fi
echo "{\"event\":\"Booked\",\"data\":{\"tracking\":\"T-$FROMSET_RUN\"}}"
