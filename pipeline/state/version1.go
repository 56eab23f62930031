package state

import (
	"encoding/json"
	"maps"
)

// partsOfVersion1 reads the format that had a fixed member for each part. In
// tail's file, those of the stages lay one level down.
func partsOfVersion1(data []byte) (map[string]savedPart, error) {
	var members, ofStages map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, err
	}
	if nested, ok := members["stages"]; ok {
		if err := json.Unmarshal(nested, &ofStages); err != nil {
			return nil, err
		}
		delete(members, "stages")
		maps.Copy(members, ofStages)
	}
	// The runner kept no time of its own, and went by the select stage's.
	if selected, ok := members["selected"]; ok {
		members["log_time"] = selected
	}
	parts := map[string]savedPart{}
	for name, value := range members {
		parts[name] = savedPart{1, value}
	}
	return parts, nil
}
